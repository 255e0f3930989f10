#pragma once

#include "models/host/machine.h"
#include "models/pcie/endpoint.h"
#include "tb/workloads/device.h"
#include "tb/workloads/host.h"

namespace twinbed {

/// A simulated device whose registers lie in a BAR, which its host reaches across the PCIe tree.
class PcieDevice : public Device {
public:
    const Metadata& metadata() const override { return metadata_; }

    void read_registers(std::uint64_t address, std::span<std::uint8_t> data) override;
    void write_registers(std::uint64_t address, std::span<const std::uint8_t> data) override;
    std::uint64_t peek(const RegisterRef& reg) override;
    void wait(Time time) override { host_.sleep(time); }
    bool wait_until(const Condition& condition) override;

    // Unless it has memory of its own.
    std::uint64_t allocate(std::int64_t /*size*/, int /*bank*/) override { refuse_buffers(); }
    void free(std::uint64_t /*address*/) override { refuse_buffers(); }
    void read_buffer(std::uint64_t /*address*/, std::span<std::uint8_t> /*data*/) override { refuse_buffers(); }
    void write_buffer(std::uint64_t /*address*/, std::span<const std::uint8_t> /*data*/) override { refuse_buffers(); }

    Host& host() const { return host_; }
    host::Machine& machine() const { return machine_; }

protected:
    /// `write_time` is what a write takes beyond its way there.
    PcieDevice(pcie::Endpoint& endpoint, std::uint64_t bar, Time write_time, Host& host, Metadata metadata);

    /// Makes the registers of a bank known as "kernel.register".
    void describe(const std::string& kernel, std::uint64_t base, const RegisterBank& bank);

    // What happens at the device, once an access has arrived.
    virtual void read_there(std::uint64_t address, std::span<std::uint8_t> data);
    virtual void write_there(std::uint64_t address, std::span<const std::uint8_t> data);
    virtual void peek_bytes(std::uint64_t address, std::span<std::uint8_t> data) const;

    /// Sleeps for as long as a register that a poll has found unchanged cannot change.
    virtual void await_change(const RegisterRef& reg, Time deadline);

private:
    [[noreturn]] void refuse_buffers() const;
    void travel(const std::vector<pcie::Link::Direction*>& way, std::int64_t bytes, Time delay);
    bool poll(const Condition& condition, Time deadline);

    std::uint64_t bar_;
    Time write_time_;
    Host& host_;
    host::Machine& machine_;
    const pcie::Route& route_;
    Metadata metadata_;
    std::map<std::uint64_t, const Wake*> wakes_;
};

}  // namespace twinbed
