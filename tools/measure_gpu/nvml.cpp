#include "tools/measure_gpu/nvml.h"

#include <dlfcn.h>

namespace twinbed::measure_gpu {
namespace {

struct Bar1Sizes {
    std::uint64_t total;
    std::uint64_t free;
    std::uint64_t used;
};

/// Whether the function exists and succeeds. Not every toolkit has NVML's header, so the arguments give its type.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
    static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    void* function = library ? dlsym(library, name) : nullptr;
    return function && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

void ask_about(void* gpu, Device& device) {
    // An idle link drops to gen1, so this asks for the highest generation that the GPU and its slot share.
    unsigned gen = 0;
    unsigned lanes = 0;
    if (call_nvml("nvmlDeviceGetMaxPcieLinkGeneration", gpu, &gen) &&
        call_nvml("nvmlDeviceGetCurrPcieLinkWidth", gpu, &lanes)) {
        device.link = Link{static_cast<int>(gen), static_cast<int>(lanes)};
    }
    Bar1Sizes bar1{};
    if (call_nvml("nvmlDeviceGetBAR1MemoryInfo", gpu, &bar1) && bar1.total > 0) device.bar1 = bar1.total;
}

}  // namespace

void ask_nvml(const char* bus_id, Device& device) {
    if (!call_nvml("nvmlInit_v2")) return;
    void* gpu = nullptr;
    if (call_nvml("nvmlDeviceGetHandleByPciBusId_v2", bus_id, &gpu)) ask_about(gpu, device);
    call_nvml("nvmlShutdown");
}

}  // namespace twinbed::measure_gpu
