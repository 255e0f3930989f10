#include "tb/workloads/gpu/simulated_gpu.h"

#include "tb/workloads/gpu/runtime.h"
#include "tb/workloads/memory_device.h"

namespace twinbed {
namespace {

class SimulatedGpu final : public MemoryDevice {
public:
    SimulatedGpu(gpu::Gpu& gpu, Host& host)
        : MemoryDevice(gpu.path(), *gpu.chip().clock, host),
          gpu_(gpu),
          machine_(host::Machine::above(gpu.endpoint())),
          thread_(host, machine_, gpu.path() + "_buffers") {}

    std::uint64_t allocate(std::int64_t size, int /*bank*/) override { return gpu_.allocate(size, "a buffer").address; }
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it takes Gpu::free for the C library's.
    void free(std::uint64_t address) override { gpu_.free({&gpu_.memory(), address, 0}); }

    void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) override {
        const std::uint64_t pinned = machine_.allocate(std::ssize(data), host::Machine::Pages::pinned);
        runtime_.copy(gpu::Copy::Direction::from_device, address, pinned, std::ssize(data));
        if (runtime_.synchronize()) {
            machine_.memory().read(pinned, data);
        } else {
            gpu_.memory().read(address, data);
        }
        machine_.free(pinned);
    }

    void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) override {
        const std::uint64_t pinned = machine_.allocate(std::ssize(data), host::Machine::Pages::pinned);
        machine_.memory().write(pinned, data);
        runtime_.copy(gpu::Copy::Direction::to_device, address, pinned, std::ssize(data));
        runtime_.synchronize();
        machine_.free(pinned);
    }

private:
    gpu::Gpu& gpu_;
    host::Machine& machine_;
    Thread thread_;
    gpu::Runtime runtime_{thread_, gpu_, "buffers"};
};

}  // namespace

std::unique_ptr<Device> attach_gpu(Model& model, Host& host) {
    auto* gpu = dynamic_cast<gpu::Gpu*>(&model);
    return gpu ? std::make_unique<SimulatedGpu>(*gpu, host) : nullptr;
}

}  // namespace twinbed
