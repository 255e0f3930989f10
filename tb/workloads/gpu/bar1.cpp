#include "tb/workloads/gpu/gpu_step.h"

namespace twinbed::gpu {
namespace {

/// What GDRCopy does: the CPU itself reads or writes the GPU's memory, through a write-combined mapping of BAR1.
class Bar1Access final : public GpuStep {
public:
    using GpuStep::GpuStep;

private:
    Param<Bytes> size{this, "size", 4_KiB, "Bytes to move", between(1_B, 16'384_GiB)};
    Param<std::string> op{this, "op", "write", "What the CPU does", one_of({"read", "write"})};
    Param<Time> fence{this, "fence", 86_ns, "The call and the fence of a write", between(0_ns, 1_ms), Origin::fitted};

    Metric time = metric("access.time", Unit::time, "As the CPU sees it: a write is over before it has arrived");

    pcie::Request request;
    std::uint64_t host_address = 0;
    std::unique_ptr<pcie::Copier> copier;
    std::unique_ptr<Wake> moved;
    std::optional<Time> sent;
    std::optional<Time> landed;

    void prepare() override {
        attach("bar1");
        const auto command = *op == "read" ? pcie::Command::read : pcie::Command::write;
        size.blamed_for([&] {
            request = {command, gpu->map(gpu->allocate(*size, "the buffer"), "the buffer"), *size};
            host_address = machine().allocate(*size, host::Machine::Pages::pageable);
        });
        moved = std::make_unique<Wake>(machine().poll_latency());
        const auto land = [this](Time now) {
            landed = now;
            moved->raise(now);
        };
        copier = std::make_unique<pcie::Copier>(&machine(), machine().requester(), machine().memory(),
                                                pcie::Channel::Handlers{land, [this](Time now) { sent = now; }});
    }

    void run() override {
        const Time start = Simulation::now();
        if (*op == "write") thread().work("fence", *fence);
        copier->start(Simulation::now(), request, host_address);
        const auto explain = [] { return "waits for an access to BAR1"; };
        if (!thread().wait({"access BAR1", moved.get(), [&] { return landed.has_value(); }, explain})) return;
        time.set(((*op == "write" ? sent : landed).value_or(start) - start).seconds());
    }
};

const Workloads::Add<Bar1Access> bar1_workload{"gpu.bar1", "Measures the CPU's own access to a GPU's memory"};

}  // namespace
}  // namespace twinbed::gpu
