#include "tools/opencl/icd/objects.h"

#include <cstdio>
#include <utility>

#include <pthread.h>

namespace twinbed::opencl {

void say(const std::string& message) { static_cast<void>(std::fprintf(stderr, "twinbed: %s\n", message.c_str())); }

// It is never destroyed, since programs release objects from their own destructors.
Driver& driver() {
    static Driver* current = [] {
        // A forked child cannot share the connection, so it starts anew and its parent's handles are invalid.
        pthread_atfork(nullptr, nullptr, [] { current = new Driver; });
        return new Driver;
    }();
    return *current;
}

Twin& twin() { return driver().connected ? *driver().connected : driver().connected.emplace(); }

Object::~Object() { driver().objects.erase(slot); }

cl_int guard(const std::function<void()>& call) noexcept {
    cl_int code = CL_SUCCESS;
    std::unique_lock lock(driver().lock);
    try {
        call();
    } catch (const Error& error) {
        if (!error.message.empty()) say(error.message);
        code = error.code;
    } catch (const std::bad_alloc&) {
        code = CL_OUT_OF_HOST_MEMORY;
    } catch (const std::exception& error) {
        say(error.what());
        code = CL_OUT_OF_RESOURCES;
    }
    const std::vector<std::function<void()>> due = std::exchange(driver().callbacks, {});
    lock.unlock();
    for (const auto& callback : due) callback();
    return code;
}

}  // namespace twinbed::opencl
