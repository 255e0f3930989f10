// What the loader sees: three exported functions, and the table behind every handle.

#include <array>
#include <bit>
#include <tuple>

#include "tools/opencl/icd/api.h"

namespace twinbed::opencl {
namespace {

constexpr std::array<const char*, 6> missing_features{"images and samplers",        "pipes and channels",
                                                      "shared virtual memory",      "separate compiling and linking",
                                                      "objects shared with OpenGL", "calls beyond OpenCL 1.2"};
enum Feature { images, pipes, shared_memory, linking, graphics, newer };

/// Fills a slot with a function that fails as its type demands, and names the feature.
template <Feature Missing, class Result, class... Arguments>
void refuse_call(Result (*&slot)(Arguments...)) {
    slot = [](Arguments... arguments) -> Result {
        say(std::string("this platform does not support ") + missing_features[Missing]);
        const std::tuple all(arguments...);
        constexpr std::size_t last = sizeof...(Arguments) - 1;
        if constexpr (std::is_same_v<std::tuple_element_t<last, decltype(all)>, cl_int* const>) {
            if (cl_int* code = std::get<last>(all)) *code = CL_INVALID_OPERATION;
        }
        if constexpr (std::is_same_v<Result, cl_int>) {
            return CL_INVALID_OPERATION;
        } else {
            return Result();
        }
    };
}

template <Feature Missing, class... Slots>
void refuse(Slots&... slots) {
    (refuse_call<Missing>(slots), ...);
}

cl_int unsupported() {
    say("this platform does not support a call that the program has made");
    return CL_INVALID_OPERATION;
}

cl_icd_dispatch make_table() {
    // The slots that remain all return a code.
    std::array<cl_int (*)(), sizeof(cl_icd_dispatch) / sizeof(void*)> stubs{};
    stubs.fill(unsupported);
    auto table = std::bit_cast<cl_icd_dispatch>(stubs);
    refuse<images>(table.clCreateImage, table.clCreateImage2D, table.clCreateImage3D, table.clEnqueueMapImage,
                   table.clCreateSampler, table.clCreateSamplerWithProperties, table.clCreateImageWithProperties,
                   table.clCreateFromEGLImageKHR);
    refuse<pipes>(table.clCreatePipe);
    refuse<shared_memory>(table.clSVMAlloc, table.clSVMFree);
    refuse<linking>(table.clCompileProgram, table.clLinkProgram);
    refuse<graphics>(table.clCreateFromGLBuffer, table.clCreateFromGLTexture, table.clCreateFromGLTexture2D,
                     table.clCreateFromGLTexture3D, table.clCreateFromGLRenderbuffer, table.clCreateEventFromGLsyncKHR,
                     table.clCreateEventFromEGLSyncKHR);
    refuse<newer>(table.clCreateProgramWithIL, table.clCloneKernel, table.clCreateBufferWithProperties);
    table.clCreateProgramWithBuiltInKernels = [](cl_context, cl_uint, const cl_device_id*, const char*, cl_int* code) {
        if (code) *code = CL_INVALID_VALUE;
        return cl_program();
    };
    table.clGetExtensionFunctionAddress = clGetExtensionFunctionAddress;
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
        return clGetExtensionFunctionAddress(name);
    };
    for (const auto add : {add_device_calls, add_context_calls, add_buffer_calls, add_transfer_calls, add_program_calls,
                           add_kernel_calls, add_event_calls})
        add(table);
    return table;
}

}  // namespace

const cl_icd_dispatch& dispatch_table() {
    static const cl_icd_dispatch table = make_table();
    return table;
}

}  // namespace twinbed::opencl

extern "C" {

[[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id* platforms,
                                                             cl_uint* num_platforms) {
    return twinbed::opencl::dispatch_table().clGetPlatformIDs(num_entries, platforms, num_platforms);
}

[[gnu::visibility("default")]] cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                                                        size_t param_value_size, void* param_value,
                                                        size_t* param_value_size_ret) {
    return twinbed::opencl::dispatch_table().clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                                               param_value_size_ret);
}

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* func_name) {
    const std::string_view name = func_name ? func_name : "";
    if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(clIcdGetPlatformIDsKHR);
    return name == "clGetPlatformInfo" ? reinterpret_cast<void*>(clGetPlatformInfo) : nullptr;
}
}
