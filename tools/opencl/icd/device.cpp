// The platform and its one device.

#include <map>

#include "tools/opencl/icd/objects.h"
#include "tools/opencl/runner/messages.h"

namespace twinbed::opencl {
namespace {

constexpr const char* vendor = "Intel(R) Corporation";
constexpr const char* profile = "EMBEDDED_PROFILE";
constexpr const char* version = "OpenCL 1.2 Intel(R) FPGA SDK for OpenCL(TM), Version 17.1 (simulated by twinbed)";

using Answers = std::map<cl_uint, Info>;

Info answer_from(const Answers& answers, cl_uint name) {
    require(answers.contains(name), CL_INVALID_VALUE);
    return answers.at(name);
}

void check_platform(cl_platform_id platform) { require(!platform || platform == the_platform(), CL_INVALID_PLATFORM); }

template <class Handle>
void list_one(Handle handle, cl_uint room, Handle* handles, cl_uint* count) {
    require(handles ? room > 0 : count != nullptr, CL_INVALID_VALUE);
    if (handles) *handles = handle;
    if (count) *count = 1;
}

void list_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    list_one(the_platform(), room, platforms, count);
}

Info platform_info(cl_platform_id platform, cl_platform_info name) {
    check_platform(platform);
    return answer_from({{CL_PLATFORM_NAME, "Intel(R) FPGA SDK for OpenCL(TM)"},
                        {CL_PLATFORM_VENDOR, vendor},
                        {CL_PLATFORM_PROFILE, profile},
                        {CL_PLATFORM_VERSION, version},
                        {CL_PLATFORM_EXTENSIONS, "cl_khr_byte_addressable_store cl_khr_icd"},
                        {CL_PLATFORM_ICD_SUFFIX_KHR, "IntelFPGA"}},
                       name);
}

// The loader asks every driver for this, so it must not start a twin.
void list_devices(cl_platform_id platform, cl_device_type types, cl_uint room, cl_device_id* devices, cl_uint* count) {
    check_platform(platform);
    const bool found = has_type(types);
    if (count) *count = 0;
    require(found, CL_DEVICE_NOT_FOUND);
    list_one(the_device(), room, devices, count);
}

std::string device_name() {
    const char* emulated = std::getenv("CL_CONTEXT_EMULATOR_DEVICE_INTELFPGA");
    if (emulated && *emulated != 0 && std::string_view(emulated) != "0") return "EmulatorDevice : Emulated Device";
    return twin().board().name + " : Simulated by twinbed (acl0)";
}

Answers fixed_answers() {
    constexpr cl_device_fp_config floats = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    Answers all{
        {CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_ACCELERATOR}},
        {CL_DEVICE_PLATFORM, the_platform()},
        {CL_DEVICE_VENDOR, vendor},
        {CL_DEVICE_VENDOR_ID, 0x1172U},
        {CL_DEVICE_PROFILE, profile},
        {CL_DEVICE_VERSION, version},
        {CL_DRIVER_VERSION, "17.1"},
        {CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 "},
        {CL_DEVICE_EXTENSIONS,
         "cl_khr_byte_addressable_store cl_khr_icd cl_khr_fp64 cles_khr_int64 cl_khr_global_int32_base_atomics "
         "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
         "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics"},
        {CL_DEVICE_BUILT_IN_KERNELS, ""},
        {CL_DEVICE_ADDRESS_BITS, 64U},
        {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3U},
        {CL_DEVICE_MAX_WORK_ITEM_SIZES, std::vector(3, largest_group)},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, largest_group},
        {CL_DEVICE_MAX_PARAMETER_SIZE, Job::value_bytes},
        {CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint{twinbed_most_arguments}},
        {CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint{8 * buffer_alignment}},
        {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint{buffer_alignment}},
        {CL_DEVICE_SINGLE_FP_CONFIG, floats},
        {CL_DEVICE_DOUBLE_FP_CONFIG, floats | CL_FP_FMA | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF},
        {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_uint{CL_READ_ONLY_CACHE}},
        {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint{aocl::word_size}},
        {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong{aocl::word_size} << twinbed_read_cache_bits},
        {CL_DEVICE_LOCAL_MEM_TYPE, cl_uint{CL_LOCAL}},
        {CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{local_memory_size}},
        {CL_DEVICE_PROFILING_TIMER_RESOLUTION, std::size_t{1}},
        {CL_DEVICE_PRINTF_BUFFER_SIZE, std::size_t{1} << 20},
        {CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities{CL_EXEC_KERNEL}},
        {CL_DEVICE_QUEUE_PROPERTIES, cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE}},
        {CL_DEVICE_PARENT_DEVICE, cl_device_id{}},
        {CL_DEVICE_PARTITION_PROPERTIES, cl_device_partition_property{}},
        {CL_DEVICE_PARTITION_TYPE, std::vector<cl_device_partition_property>()},
    };
    for (const cl_uint one :
         {CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_ENDIAN_LITTLE, CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE,
          CL_DEVICE_REFERENCE_COUNT, CL_DEVICE_PREFERRED_INTEROP_USER_SYNC})
        all.emplace(one, 1U);
    for (cl_uint width = CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR; width <= CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE;
         ++width)
        all.emplace(width, 1U);
    for (cl_uint width = CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR; width <= CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE; ++width)
        all.emplace(width, 1U);
    for (const cl_uint none :
         {CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_MAX_READ_IMAGE_ARGS, CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
          CL_DEVICE_MAX_SAMPLERS, CL_DEVICE_ERROR_CORRECTION_SUPPORT, CL_DEVICE_HOST_UNIFIED_MEMORY,
          CL_DEVICE_LINKER_AVAILABLE, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
          CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF})
        all.emplace(none, 0U);
    for (const cl_uint none :
         {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_WIDTH,
          CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
          CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_PARTITION_AFFINITY_DOMAIN})
        all.emplace(none, cl_ulong{0});
    return all;
}

Info device_info(cl_device_id device, cl_device_info name) {
    check_device(device);
    switch (name) {
        case CL_DEVICE_NAME: return device_name();
        case CL_DEVICE_MAX_CLOCK_FREQUENCY: return static_cast<cl_uint>(twin().board().fmax / 1e6);
        case CL_DEVICE_GLOBAL_MEM_SIZE:
        case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return twin().board().memory;
        default: return answer_from(fixed_answers(), name);
    }
}

void create_sub_devices(cl_device_id device, const cl_device_partition_property* /*how*/, cl_uint /*room*/,
                        cl_device_id* /*devices*/, cl_uint* /*count*/) {
    check_device(device);
    throw Error{CL_INVALID_VALUE};
}

}  // namespace

cl_platform_id the_platform() {
    static Slot slot;
    return reinterpret_cast<cl_platform_id>(&slot);
}

cl_device_id the_device() {
    static Slot slot;
    return reinterpret_cast<cl_device_id>(&slot);
}

void check_device(cl_device_id device) { require(device == the_device(), CL_INVALID_DEVICE); }

void check_devices(cl_uint count, const cl_device_id* devices) {
    require((count == 0) == (devices == nullptr), CL_INVALID_VALUE);
    for (cl_uint number = 0; number < count; ++number) check_device(devices[number]);
}

bool has_type(cl_device_type types) {
    require(types == CL_DEVICE_TYPE_ALL || (types > 0 && types < 2UL * CL_DEVICE_TYPE_CUSTOM), CL_INVALID_DEVICE_TYPE);
    return (types & (CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_DEFAULT)) != 0;
}

void add_device_calls(cl_icd_dispatch& table) {
    table.clGetPlatformIDs = entry<list_platforms>;
    table.clGetPlatformInfo = entry<platform_info>;
    table.clUnloadPlatformCompiler = entry<check_platform>;
    table.clGetDeviceIDs = entry<list_devices>;
    table.clGetDeviceInfo = entry<device_info>;
    table.clRetainDevice = table.clReleaseDevice = entry<check_device>;
    table.clCreateSubDevices = entry<create_sub_devices>;
}

}  // namespace twinbed::opencl
