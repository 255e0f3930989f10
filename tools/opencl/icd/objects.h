#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "tools/opencl/icd/api.h"
#include "tools/opencl/icd/twin.h"

namespace twinbed::opencl {

/// What a handle points to. The loader reads it even after a release, so it is never freed or used again.
struct Slot {
    const cl_icd_dispatch* table = &dispatch_table();
};

/// It lives while the program has a reference to it, or another object needs it.
struct Object {
    Object() = default;
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object();

    Slot* slot = nullptr;
    cl_uint references = 0;
    std::shared_ptr<Object> self;  ///< while there are references
};

template <class Pointer, cl_int Invalid>
struct Handled : Object {
    using Handle = Pointer;
    static constexpr cl_int invalid = Invalid;
    Handle handle() const { return reinterpret_cast<Handle>(slot); }
};

struct Event;

/// All that the driver knows in this process.
struct Driver {
    std::mutex lock;
    std::condition_variable_any changed;  ///< when a user event has ended
    std::deque<Slot> slots;
    std::unordered_map<const void*, std::weak_ptr<Object>> objects;
    std::list<std::shared_ptr<Event>> held;        ///< commands that wait for a user event, in their order
    std::vector<std::function<void()>> callbacks;  ///< to be called once the lock is free
    std::optional<Twin> connected;
};

Driver& driver();

/// Connects at the first call.
Twin& twin();

template <class Kind>
std::shared_ptr<Kind> create() {
    auto object = std::make_shared<Kind>();
    object->slot = &driver().slots.emplace_back();
    driver().objects[object->slot] = object;
    return object;
}

/// Gives the program a reference.
template <class Kind>
typename Kind::Handle hand_out(const std::shared_ptr<Kind>& object) {
    ++object->references;
    object->self = object;
    return object->handle();
}

template <class Kind>
std::shared_ptr<Kind> look_up(typename Kind::Handle handle, cl_int invalid = Kind::invalid) {
    const auto found = driver().objects.find(handle);
    auto object = found == driver().objects.end() ? nullptr : std::dynamic_pointer_cast<Kind>(found->second.lock());
    // Other objects name their context, program and so on, but nothing leads back to an event that has been released.
    require(object && (object->references > 0 || !std::is_same_v<Kind, Event>), invalid);
    return object;
}

template <class Kind>
void retain(typename Kind::Handle handle) {
    hand_out(look_up<Kind>(handle));
}

template <class Kind>
void release(typename Kind::Handle handle) {
    const auto object = look_up<Kind>(handle);
    require(object->references > 0, Kind::invalid);
    if (--object->references == 0) object->self.reset();
}

cl_platform_id the_platform();
cl_device_id the_device();
void check_device(cl_device_id device);
void check_devices(cl_uint count, const cl_device_id* devices);

/// Whether the board is of one of these types.
bool has_type(cl_device_type types);

inline constexpr std::size_t largest_group = 4096;
inline constexpr std::size_t local_memory_size = 1 << 20;
inline constexpr std::size_t buffer_alignment = 128;

struct Context final : Handled<cl_context, CL_INVALID_CONTEXT> {
    using Notify = void (*)(const char*, const void*, std::size_t, void*);

    std::vector<cl_context_properties> properties;
    Notify notify = nullptr;
    void* user_data = nullptr;
};

struct Queue final : Handled<cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
    std::shared_ptr<Context> context;
    cl_command_queue_properties properties = 0;
    std::weak_ptr<Event> last_held;  ///< its latest command, while that waits for a user event
    std::int64_t last_command = 0;   ///< the twin's number for the latest that it has been given
    cl_int failure = CL_SUCCESS;     ///< for the next clFinish
};

struct Buffer final : Handled<cl_mem, CL_INVALID_MEM_OBJECT> {
    struct Mapping {
        char* pointer;
        std::size_t offset;
        std::size_t size;
        bool is_written;
    };

    ~Buffer() override;
    char* bytes() const { return twin().memory() + address; }

    std::shared_ptr<Context> context;
    std::shared_ptr<Buffer> parent;
    cl_mem_flags flags = 0;
    std::uint64_t address = 0;
    std::size_t size = 0;  ///< 0 until it has memory
    char* host = nullptr;  ///< with CL_MEM_USE_HOST_PTR
    std::vector<Mapping> mappings;
    std::vector<std::function<void()>> destructors;
};

}  // namespace twinbed::opencl
