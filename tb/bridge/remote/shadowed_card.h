#pragma once

#include "tb/bridge/remote/link.h"
#include "tb/workloads/host.h"

namespace twinbed::remote {

/// A simulated card whose accesses also go to a real one. The program gets the twin's answers and the twin's time.
/// The two have kernels and buffers at addresses of their own, which this translates.
class ShadowedCard final : public Device {
public:
    /// The accesses to one register or buffer in which the two differed.
    struct Difference {
        std::string what;
        Time first_time;
        std::string twin;
        std::string card;
        std::int64_t count = 0;
    };

    /// Throws InputError if the card lacks one of the twin's kernels, or has its registers elsewhere.
    ShadowedCard(std::unique_ptr<Device> twin, Shadow& shadow, Host& host, bridge::Gate& gate);

    Link& link() { return link_; }
    const Shadow& shadow() const { return shadow_; }
    const std::vector<Difference>& differences() const { return differences_; }

    /// Why the comparison ended early. Empty if it did not.
    const std::string& failure() const { return failure_; }

    const Metadata& metadata() const override { return twin_->metadata(); }
    void read_registers(std::uint64_t address, std::span<std::uint8_t> data) override;
    void write_registers(std::uint64_t address, std::span<const std::uint8_t> data) override;
    std::uint64_t peek(const RegisterRef& reg) override { return twin_->peek(reg); }
    std::uint64_t allocate(std::int64_t size, int bank) override;
    void free(std::uint64_t address) override;
    void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) override;
    void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) override;
    void wait(Time time) override { twin_->wait(time); }
    bool wait_until(const Condition& condition) override;

private:
    struct Buffer {
        std::uint64_t size;
        std::uint64_t on_card;
    };

    void check_design() const;
    void on_card(const std::function<void()>& action);
    std::uint64_t register_on_card(std::uint64_t address) const;
    std::uint64_t buffer_on_card(std::uint64_t address) const;
    net::Message as_on_card(std::uint64_t address, std::span<const std::uint8_t> data);
    void differ(const std::string& what, const std::string& twin, const std::string& card);

    std::unique_ptr<Device> twin_;
    Shadow& shadow_;
    Host& host_;
    Link link_;
    std::map<std::uint64_t, Buffer> buffers_;
    std::vector<Difference> differences_;
    std::string failure_;
};

}  // namespace twinbed::remote
