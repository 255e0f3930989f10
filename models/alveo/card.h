#pragma once

#include "models/alveo/hbm.h"
#include "models/alveo/revision.h"
#include "models/core/model.h"
#include "models/core/random.h"
#include "models/core/registers.h"
#include "models/core/simulation.h"

namespace twinbed::alveo {

/// An Alveo card's shell: the kernel clock, the control bus and HBM. A design places the kernels inside it.
/// The path to the host is a fixed latency and rate.
class Card final : public Model {
public:
    /// A kernel's registers on the control bus.
    struct Window {
        Window(std::uint64_t base, RegisterBank& bank, const std::string& name) : base(base), bank(bank), bus(name) {}
        std::uint64_t base;
        RegisterBank& bank;
        Initiator bus;
    };

    static constexpr std::uint64_t window_spacing = 0x1'0000;

    using Model::Model;

    Revision revision() const { return *revision_ == "2021" ? Revision::of_2021 : Revision::of_2025; }
    const Clock& clock() const { return clock_; }
    Frequency nominal_clock() const { return *nominal_clock_; }
    Hbm& hbm() { return hbm_; }
    const std::deque<Window>& windows() const { return windows_; }

    /// Raised when a kernel is done.
    Wake& kernel_done() { return kernel_done_; }

    /// Gives a kernel's registers the next free window.
    void map(RegisterBank& bank);

    Target control{"control", [this](Transfer& transfer) { serve_control(transfer); }};
    Target dma{"dma", [this](Transfer& transfer) { serve_dma(transfer); }};

private:
    void serve_control(Transfer& transfer);
    void serve_dma(Transfer& transfer);

    Param<std::string> revision_{this, "revision", "2025", "The VNx release", one_of({"2021", "2025"})};
    Param<Frequency> frequency_{
        this, "clock", 300_MHz, "True frequency of the kernel clock", between(1_MHz, 2000_MHz), Origin::source};
    Param<Frequency> nominal_clock_{this, "nominal_clock", *frequency_,
                                    "What drivers take the kernel clock to be; by default they are right",
                                    between(1_MHz, 2000_MHz)};
    Param<Time> read_time_{
        this, "register_read", 1_us, "How long a register read keeps the host", between(10_ns, 1_s), Origin::assumed};
    Param<Time> write_time_{
        this,           "register_write", 250_ns, "How long a register write keeps the host", between(10_ns, 1_s),
        Origin::assumed};
    Param<ByteRate> dma_rate_{
        this,           "dma_rate", 12'000_MBps, "Rate of the host's buffer transfers", between(1_MBps, 500'000_MBps),
        Origin::assumed};
    Finding unmapped_{this, "unmapped-register", "Software accessed an address that belongs to no kernel"};

    Clock clock_{*frequency_, Random(path() + ".clock").uniform()};
    Hbm hbm_{this};
    Wake kernel_done_{*read_time_};
    Serializer dma_slots_{*dma_rate_};
    std::deque<Window> windows_;
};

}  // namespace twinbed::alveo
