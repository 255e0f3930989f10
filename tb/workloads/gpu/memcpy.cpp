#include "models/core/random.h"
#include "tb/workloads/gpu/gpu_step.h"

namespace twinbed::gpu {
namespace {

/// CUDA's bandwidthTest: copies that are queued back to back, and timed together.
class Memcpy final : public GpuStep {
public:
    using GpuStep::GpuStep;

private:
    Param<Bytes> size{this, "size", 32_MiB, "Bytes of each copy", between(1_B, 16'384_GiB)};
    Param<std::string> direction{this, "direction", "h2d", "To the GPU, or from it", one_of({"h2d", "d2h"})};
    Param<std::string> pages{this, "memory", "pinned", "The host's buffer", one_of({"pinned", "pageable"})};
    Param<int> copies{this, "copies", 100, "Copies in the queue", between(1, 1'000'000)};

    Metric bandwidth = metric("copy.bandwidth", Unit::byte_rate, "Of the queued copies");
    Metric latency = metric("copy.latency", Unit::time, "Of one copy, from its call until a wait for it returns");
    Metric match = metric("data.match", Unit::count, "1 if the random bytes at both ends of the buffer arrived");

    Buffer device;
    Buffer on_host;

    void prepare() override {
        attach("memcpy");
        using Pages = host::Machine::Pages;
        device = size.blamed_for([&] { return gpu->allocate(*size, "the buffer"); });
        const Pages kind = *pages == "pinned" ? Pages::pinned : Pages::pageable;
        on_host = {&machine().memory(), size.blamed_for([&] { return machine().allocate(*size, kind); }), *size};
    }

    bool copy(int times) {
        const auto way = *direction == "h2d" ? Copy::Direction::to_device : Copy::Direction::from_device;
        for (int done = 0; done < times && !thread().stopping(); ++done)
            runtime().copy(way, device.address, on_host.address, *size);
        return runtime().synchronize();
    }

    void run() override {
        // The middle stays zeros, so that a buffer of any size costs little memory.
        std::vector<std::uint8_t> mark(std::min<std::int64_t>(*size, 64_KiB));
        Random(named("gpu.memcpy")).fill(mark);
        const auto& [source, destination] = *direction == "h2d" ? std::tie(on_host, device) : std::tie(device, on_host);
        const std::int64_t last = *size - std::ssize(mark);
        for (const std::int64_t place : {std::int64_t{0}, last}) source.store(mark, place);

        Time start = Simulation::now();
        if (!copy(1)) return;
        latency.set((Simulation::now() - start).seconds());
        const auto arrived = [&](const Buffer& from, const Buffer& to, std::int64_t place) {
            return from.load<std::uint8_t>(std::ssize(mark), place) == to.load<std::uint8_t>(std::ssize(mark), place);
        };
        match.set(arrived(source, destination, 0) && arrived(source, destination, last));

        start = Simulation::now();
        if (!copy(*copies)) return;
        // Events in the stream time pinned copies. Pageable ones are not over until the thread has done its part.
        const Time end = *pages == "pinned" ? runtime().last_end() : Simulation::now();
        bandwidth.set(static_cast<double>(*size) * *copies / (end - start).seconds());
    }
};

const Workloads::Add<Memcpy> memcpy_workload{"gpu.memcpy", "Measures copies between the host and a GPU"};

}  // namespace
}  // namespace twinbed::gpu
