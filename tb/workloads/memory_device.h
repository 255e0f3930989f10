#pragma once

#include "tb/workloads/device.h"
#include "tb/workloads/host.h"

namespace twinbed {

class Model;

/// A device that has buffers, and no registers.
class MemoryDevice : public Device {
public:
    const Metadata& metadata() const override { return metadata_; }
    void wait(Time time) override { host_.sleep(time); }

    // find() knows no register, so these have no address to be called with.
    void read_registers(std::uint64_t /*address*/, std::span<std::uint8_t> /*data*/) override { refuse_registers(); }
    void write_registers(std::uint64_t /*address*/, std::span<const std::uint8_t> /*data*/) override {
        refuse_registers();
    }
    std::uint64_t peek(const RegisterRef& /*reg*/) override { refuse_registers(); }
    bool wait_until(const Condition& /*condition*/) override { refuse_registers(); }

protected:
    MemoryDevice(const std::string& name, Frequency clock, Host& host)
        : host_(host), metadata_{name, clock, clock, 0, {}, {}} {}

private:
    [[noreturn]] void refuse_registers() const;

    Host& host_;
    Metadata metadata_;
};

/// A host's own memory as a device, whose buffers are pinned. Null if the model is no host.
std::unique_ptr<Device> attach_host_memory(Model& model, Host& host);

}  // namespace twinbed
