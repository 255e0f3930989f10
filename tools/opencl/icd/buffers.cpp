#include <bit>

#include "tools/opencl/icd/objects.h"

namespace twinbed::opencl {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags placement = from_host | CL_MEM_ALLOC_HOST_PTR;

// Intel's CL_CHANNEL_1_INTELFPGA to CL_CHANNEL_7_INTELFPGA, and CL_MEM_HETEROGENEOUS_INTELFPGA.
constexpr int bank_shift = 16;
constexpr cl_mem_flags bank_bits = 7 << bank_shift;
constexpr cl_mem_flags heterogeneous = 1 << 19;

void check_flags(cl_mem_flags flags, cl_mem_flags further) {
    require((flags & ~(kernel_access | host_access | further)) == 0 && std::popcount(flags & kernel_access) <= 1 &&
                std::popcount(flags & host_access) <= 1,
            CL_INVALID_VALUE);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host) {
    const auto buffer = create<Buffer>();
    buffer->context = look_up<Context>(context);
    check_flags(flags, placement | bank_bits | heterogeneous);
    const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0;
    require(!uses_host || (flags & placement) == CL_MEM_USE_HOST_PTR, CL_INVALID_VALUE);
    require(size > 0 && size <= twin().board().memory, CL_INVALID_BUFFER_SIZE);
    require(((flags & from_host) != 0) == (host != nullptr), CL_INVALID_HOST_PTR);
    // As in Intel's runtime, the banks that a board lacks wrap around.
    const auto bank = static_cast<int>((flags & bank_bits) >> bank_shift);
    buffer->address = twin().allocate(size, bank == 0 ? 0 : (bank - 1) % twin().board().banks + 1);
    buffer->size = size;
    buffer->flags = flags;
    if (uses_host) buffer->host = static_cast<char*>(host);
    if (host) {
        twin().store(buffer->address, host, size);
        twin().finish(twin().enqueue(Twin::Copy{true, buffer->address, size}, {}));
    }
    return hand_out(buffer);
}

/// A sub-buffer may allow less than its parent, and not more.
cl_mem_flags inherit(cl_mem_flags own, cl_mem_flags parents, cl_mem_flags group, cl_mem_flags always) {
    own &= group;
    parents &= group;
    if (own == 0) return parents;
    require(parents == 0 || parents == CL_MEM_READ_WRITE || own == parents || own == always, CL_INVALID_VALUE);
    return own;
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* details) {
    const auto parent = look_up<Buffer>(handle);
    require(!parent->parent, CL_INVALID_MEM_OBJECT);
    check_flags(flags, 0);
    require(type == CL_BUFFER_CREATE_TYPE_REGION && details, CL_INVALID_VALUE);
    const auto [origin, size] = *static_cast<const cl_buffer_region*>(details);
    require(size > 0, CL_INVALID_BUFFER_SIZE);
    require(origin <= parent->size && size <= parent->size - origin, CL_INVALID_VALUE);
    require(origin % buffer_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    const auto buffer = create<Buffer>();
    buffer->flags = inherit(flags, parent->flags, kernel_access, 0) |
                    inherit(flags, parent->flags, host_access, CL_MEM_HOST_NO_ACCESS) | (parent->flags & placement);
    buffer->context = parent->context;
    buffer->parent = parent;
    buffer->address = parent->address + origin;
    buffer->size = size;
    if (parent->host) buffer->host = parent->host + origin;
    return hand_out(buffer);
}

Info buffer_info(cl_mem handle, cl_mem_info name) {
    const auto buffer = look_up<Buffer>(handle);
    switch (name) {
        case CL_MEM_TYPE: return cl_mem_object_type{CL_MEM_OBJECT_BUFFER};
        case CL_MEM_FLAGS: return buffer->flags;
        case CL_MEM_SIZE: return buffer->size;
        case CL_MEM_HOST_PTR: return static_cast<void*>(buffer->host);
        case CL_MEM_MAP_COUNT: return static_cast<cl_uint>(buffer->mappings.size());
        case CL_MEM_REFERENCE_COUNT: return buffer->references;
        case CL_MEM_CONTEXT: return buffer->context->handle();
        case CL_MEM_ASSOCIATED_MEMOBJECT: return buffer->parent ? buffer->parent->handle() : nullptr;
        case CL_MEM_OFFSET: return buffer->parent ? buffer->address - buffer->parent->address : 0;
        default: throw Error{CL_INVALID_VALUE};
    }
}

void set_destructor(cl_mem handle, void (*notify)(cl_mem, void*), void* data) {
    const auto buffer = look_up<Buffer>(handle);
    require(notify != nullptr, CL_INVALID_VALUE);
    buffer->destructors.emplace_back([=] { notify(handle, data); });
}

}  // namespace

Buffer::~Buffer() {
    if (size > 0 && !parent) driver().connected->free(address, size);
    driver().callbacks.insert(driver().callbacks.end(), destructors.rbegin(), destructors.rend());
}

void add_buffer_calls(cl_icd_dispatch& table) {
    table.clCreateBuffer = entry<create_buffer>;
    table.clCreateSubBuffer = entry<create_sub_buffer>;
    table.clGetMemObjectInfo = entry<buffer_info>;
    table.clSetMemObjectDestructorCallback = entry<set_destructor>;
    table.clRetainMemObject = entry<retain<Buffer>>;
    table.clReleaseMemObject = entry<release<Buffer>>;
}

}  // namespace twinbed::opencl
