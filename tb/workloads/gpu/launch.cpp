#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/workloads/gpu/gpu_step.h"

namespace twinbed::gpu {
namespace {

/// The kernel's own parameters are further settings of this step.
class Launch final : public GpuStep {
public:
    explicit Launch(const Context& context) : GpuStep(context) {
        time.replaceable = true;
        if (!lab) return;
        if (name->empty()) name.refuse("name the 'kernel', which is one of: " + join(Kernels::names(), ", "));
        const Kernels::Entry* entry = Kernels::find(*name);
        if (!entry) name.refuse(fmt::format("there is no kernel '{}'; {}", *name, suggest(*name, Kernels::names())));
        kernel = entry->make(this);
    }

private:
    Param<std::string> name{this, "kernel", "", "The kernel. Its own parameters stand beside this"};
    Param<int> times{this, "times", 1, "Launches, back to back", between(1, 1'000'000)};
    Metric time = metric("kernel.time", Unit::time, "From the first call to the last kernel's end, for each launch");

    std::unique_ptr<Kernel> kernel;

    void prepare() override {
        attach("launch");
        for (Argument* argument : declared<Argument>()) argument->buffer_name.blamed_for([&] { bind(*argument); });
        kernel->prepare(gpu->chip());
    }

    void bind(Argument& argument) const {
        const NamedBuffer& buffer = lab->buffer(*argument.buffer_name);
        if (buffer.device->metadata().name != gpu->path()) {
            throw InputError(fmt::format("the buffer '{}' is on another device; set its 'card' to {}",
                                         *argument.buffer_name, gpu->path()));
        }
        static_cast<Buffer&>(argument) = {&gpu->memory(), buffer.address, buffer.size};
    }

    void run() override {
        const Time start = Simulation::now();
        for (int done = 0; done < *times; ++done) runtime().launch(*name, *kernel);
        if (runtime().synchronize()) time.set((runtime().last_end() - start).seconds() / *times);
    }
};

const Workloads::Add<Launch> launch_step{"gpu.launch", "Launches a kernel on buffers, and waits for it"};

}  // namespace
}  // namespace twinbed::gpu
