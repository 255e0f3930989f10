#include "tb/workloads/gpu/gpu_step.h"

namespace twinbed::gpu {

void GpuStep::attach(const std::string& name) {
    gpu = &lab->model<Gpu>(gpu_name, "GPU");
    if (!std::ranges::all_of(
            *stream_name, [](unsigned char letter) { return letter == '_' || (letter < 128 && std::isalnum(letter)); }))
        stream_name.refuse("'" + *stream_name + "' cannot name a stream; use letters, digits and _");
    thread_ = std::make_unique<Thread>(lab->host(), host::Machine::above(gpu->endpoint()), name);
    runtime_ = std::make_unique<Runtime>(*thread_, *gpu, *stream_name);
}

}  // namespace twinbed::gpu
