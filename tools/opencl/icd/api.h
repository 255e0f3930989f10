#pragma once

// OpenCL's types, and how a function of the driver becomes one of the API.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <CL/cl_icd.h>

namespace twinbed::opencl {

/// Ends a call with this code. A message, if there is one, goes to standard error.
struct Error {
    cl_int code;
    std::string message{};
};

inline void require(bool condition, cl_int code) {
    if (!condition) throw Error{code};
}

void say(const std::string& message);

/// Runs one call under the driver's lock, and afterwards the callbacks that have come due.
cl_int guard(const std::function<void()>& call) noexcept;

template <auto Function>
struct Entry;

/// A function that returns nothing becomes one that returns a code.
template <class... Arguments, void (*Function)(Arguments...)>
struct Entry<Function> {
    static cl_int call(Arguments... arguments) {
        return guard([&] { Function(arguments...); });
    }
};

/// One that returns a pointer gets a last argument for the code.
template <class Made, class... Arguments, Made* (*Function)(Arguments...)>
struct Entry<Function> {
    static Made* call(Arguments... arguments, cl_int* code) {
        Made* made = nullptr;
        const cl_int result = guard([&] { made = Function(arguments...); });
        if (code) *code = result;
        return made;
    }
};

template <auto Function>
inline constexpr auto entry = &Entry<Function>::call;

/// The answer to a clGet...Info call. It holds exactly the type that it is given.
struct Info {
    template <class Value>
    Info(const std::vector<Value>& values)
        : bytes(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()) {}
    template <class Value>
    Info(Value value) : Info(std::vector{value}) {}
    Info(const std::string& text) : bytes(text + '\0') {}
    Info(const char* text) : Info(std::string(text)) {}

    void give(std::size_t room, void* value, std::size_t* size) const {
        require(!value || room >= bytes.size(), CL_INVALID_VALUE);
        if (value) std::memcpy(value, bytes.data(), bytes.size());
        if (size) *size = bytes.size();
    }

    std::string bytes;
};

/// One that returns an Info gets the three arguments for it.
template <class... Arguments, Info (*Function)(Arguments...)>
struct Entry<Function> {
    static cl_int call(Arguments... arguments, std::size_t room, void* value, std::size_t* size) {
        return guard([&] { Function(arguments...).give(room, value, size); });
    }
};

// Each puts the calls of its file into the table.
void add_device_calls(cl_icd_dispatch& table);
void add_context_calls(cl_icd_dispatch& table);
void add_buffer_calls(cl_icd_dispatch& table);
void add_transfer_calls(cl_icd_dispatch& table);
void add_program_calls(cl_icd_dispatch& table);
void add_kernel_calls(cl_icd_dispatch& table);
void add_event_calls(cl_icd_dispatch& table);

const cl_icd_dispatch& dispatch_table();

}  // namespace twinbed::opencl
