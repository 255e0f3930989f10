#include "tb/workloads/gpu/simulated_gpu.h"

#include "tb/workloads/gpu/runtime.h"

namespace twinbed {
namespace {

class SimulatedGpu final : public Device {
public:
    SimulatedGpu(gpu::Gpu& gpu, Host& host)
        : gpu_(gpu),
          host_(host),
          machine_(host::Machine::above(gpu.endpoint())),
          thread_(host, machine_, gpu.path() + "_buffers"),
          metadata_{gpu.path(), *gpu.chip().clock, *gpu.chip().clock, 0, {}, {}} {}

    const Metadata& metadata() const override { return metadata_; }

    // find() knows no register, so these have no address to be called with.
    void read_registers(std::uint64_t /*address*/, std::span<std::uint8_t> /*data*/) override { refuse_registers(); }
    void write_registers(std::uint64_t /*address*/, std::span<const std::uint8_t> /*data*/) override {
        refuse_registers();
    }
    std::uint64_t peek(const RegisterRef& /*reg*/) override { refuse_registers(); }
    bool wait_until(const Condition& /*condition*/) override { refuse_registers(); }

    void wait(Time time) override { host_.sleep(time); }
    std::uint64_t allocate(std::int64_t size, int /*bank*/) override { return gpu_.allocate(size, "a buffer").address; }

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
    [[noreturn]] void refuse_registers() const { throw InputError(gpu_.path() + " has no registers"); }

    gpu::Gpu& gpu_;
    Host& host_;
    host::Machine& machine_;
    Thread thread_;
    gpu::Runtime runtime_{thread_, gpu_, "buffers"};
    Metadata metadata_;
};

}  // namespace

std::unique_ptr<Device> attach_gpu(Model& model, Host& host) {
    auto* gpu = dynamic_cast<gpu::Gpu*>(&model);
    return gpu ? std::make_unique<SimulatedGpu>(*gpu, host) : nullptr;
}

}  // namespace twinbed
