#pragma once

#include "models/nvme/admin.h"
#include "models/pcie/endpoint.h"

namespace twinbed::nvme {

/// An NVMe drive: the controller's registers, with its queues, commands and flash behind them.
/// Not modelled: configuration space and pin interrupts, a controller memory buffer, SGLs, metadata, temperature.
class Ssd final : public Model {
public:
    static constexpr std::uint32_t bar_size = 0x4000;

    explicit Ssd(const sc_core::sc_module_name& name);

    const Traits& traits() const { return traits_; }
    pcie::Endpoint& endpoint() { return endpoint_; }
    std::uint64_t bar() const { return bar_; }
    const RegisterBank& registers() const { return bank_; }

    /// What is stored, by byte offset, for loading and saving it outside the simulated time.
    SparseMemory& data() { return io_.data(); }

private:
    enum class Shutdown { none, in_progress, done };

    void wired() override { bar_ = endpoint_.add_bar(bar_size, bus_); }
    std::string waiting_for() const override { return queues_.waiting_for(); }

    std::uint64_t capabilities() const;
    std::uint64_t status() const;
    void configure(Time now);
    void enable(Time now);
    const char* fault_in_configuration() const;
    void become_ready(Cycle now);
    void stop(Time now);
    void reset(Time now);
    void shut_down(Time now);
    void break_down(Time now, const std::string& cause);
    bool report_bad_doorbell(Time now, bool known_queue);

    Traits traits_{this};
    Param<Time> ready_time_{this,
                            "ready_time",
                            50_us,
                            "From CC.EN to CSTS.RDY. A real drive takes a second or more",
                            between(0_ns, 100_s),
                            Origin::assumed};
    Param<bool> failed_{this, "failed", false, "Whether the controller has failed. It needs a reset once that is over"};
    Finding failure_{this, "controller-failed", "The controller set CSTS.CFS, and dropped its commands"};
    pcie::Endpoint endpoint_{this, {.ability = {3, 4}}};

    RegisterBank bank_{this, bar_size};
    // The bank looks for a register in the order of their declaration, so the doorbells come first.
    Queues queues_;
    Register configuration_;
    Register admin_sizes_;
    Register admin_submissions_;
    Register admin_completions_;
    Mover mover_{this, endpoint_.requester(), queues_};
    Io io_{this, traits_, queues_, mover_};
    Admin admin_{this, traits_, queues_, mover_, io_};

    Initiator bus_{"bus"};
    std::uint64_t bar_ = 0;
    std::uint64_t interrupt_mask_ = 0;
    std::array<Queues::HostRing, 2> admin_pair_;  // as the registers had it at CC.EN
    bool enabled_ = false;
    bool ready_ = false;
    bool fatal_ = false;
    Shutdown shutdown_ = Shutdown::none;
    Timer start_up_{this, picosecond_clock, calls<&Ssd::become_ready>};
};

}  // namespace twinbed::nvme
