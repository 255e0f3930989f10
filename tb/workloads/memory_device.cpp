#include "tb/workloads/memory_device.h"

#include "models/host/machine.h"

namespace twinbed {
namespace {

class HostMemory final : public MemoryDevice {
public:
    HostMemory(host::Machine& machine, Host& host) : MemoryDevice(machine.path(), {}, host), machine_(machine) {}

    std::uint64_t allocate(std::int64_t size, int /*bank*/) override {
        return machine_.allocate(size, host::Machine::Pages::pinned);
    }
    void free(std::uint64_t address) override { machine_.free(address); }
    void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) override {
        machine_.memory().read(address, data);
    }
    void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) override {
        machine_.memory().write(address, data);
    }

private:
    host::Machine& machine_;
};

}  // namespace

void MemoryDevice::refuse_registers() const { throw InputError(metadata_.name + " has no registers"); }

std::unique_ptr<Device> attach_host_memory(Model& model, Host& host) {
    auto* machine = dynamic_cast<host::Machine*>(&model);
    return machine ? std::make_unique<HostMemory>(*machine, host) : nullptr;
}

}  // namespace twinbed
