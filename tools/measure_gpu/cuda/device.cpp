#include "tools/measure_gpu/cuda/device.h"

#include <array>
#include <cstdlib>

#include <fmt/core.h>

#include "models/blas/cuda/runtime.h"
#include "tools/measure_gpu/nvml.h"

namespace twinbed::measure_gpu {
namespace {

int attribute(cudaDeviceAttr which, int number) {
    int value = 0;
    cuda::check(cudaDeviceGetAttribute(&value, which, number), "describe the GPU");
    return value;
}

Device describe(int number) {
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, number), "describe the GPU");
    return {.name = properties.name,
            .major = properties.major,
            .minor = properties.minor,
            .sms = properties.multiProcessorCount,
            .clock = attribute(cudaDevAttrClockRate, number) * 1e3,
            .memory = static_cast<std::int64_t>(properties.totalGlobalMem),
            .memory_clock = attribute(cudaDevAttrMemoryClockRate, number) * 1e3,
            .memory_bus_bits = properties.memoryBusWidth,
            .l2_size = properties.l2CacheSize,
            .copy_engines = properties.asyncEngineCount};
}

}  // namespace

Device open_device(int number) {
    unsetenv("CUDA_LAUNCH_BLOCKING");  // this aid to debugging would make every launch wait for its kernel
    const int count = cuda::count_devices();
    if (number < 0 || number >= count) {
        throw InputError(fmt::format("there is no device {}; --device takes 0 to {} here", number, count - 1));
    }
    cuda::check(cudaSetDevice(number), "open the GPU");
    Device device = describe(number);
    std::array<char, 32> bus_id{};
    cuda::check(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), number), "describe the GPU");
    ask_nvml(bus_id.data(), device);
    return device;
}

}  // namespace twinbed::measure_gpu
