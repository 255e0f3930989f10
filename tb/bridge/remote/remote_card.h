#pragma once

#include "tb/bridge/remote/link.h"
#include "tb/workloads/host.h"

namespace twinbed::remote {

/// A card behind the control protocol. An access takes as much simulated time as the server says that it took.
class RemoteCard final : public Device {
public:
    /// Throws InputError.
    RemoteCard(Card& card, Host& host, bridge::Gate& gate);

    Link& link() { return link_; }

    const Metadata& metadata() const override { return link_.metadata(); }
    void read_registers(std::uint64_t address, std::span<std::uint8_t> data) override;
    void write_registers(std::uint64_t address, std::span<const std::uint8_t> data) override;
    std::uint64_t peek(const RegisterRef& reg) override;
    std::uint64_t allocate(std::int64_t size, int bank) override { return link_.allocate(size, bank); }
    void free(std::uint64_t address) override;
    void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) override;
    void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) override;
    void wait(Time time) override { host_.sleep(time); }
    bool wait_until(const Condition& condition) override;

private:
    void sleep_until(Time time);
    bool poll(const Condition& condition, std::string& stall);

    Host& host_;
    Link link_;
};

}  // namespace twinbed::remote
