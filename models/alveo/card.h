#pragma once

#include "models/alveo/hbm.h"
#include "models/alveo/revision.h"
#include "models/core/model.h"
#include "models/core/random.h"
#include "models/core/registers.h"
#include "models/core/simulation.h"
#include "models/pcie/endpoint.h"

namespace twinbed::alveo {

/// An Alveo card's shell: the kernel clock, the control bus, HBM and PCIe. A design places the kernels inside it.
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

    explicit Card(const sc_core::sc_module_name& name);

    Revision revision() const { return *revision_ == "2021" ? Revision::of_2021 : Revision::of_2025; }
    const Clock& clock() const { return clock_; }
    Frequency nominal_clock() const { return *nominal_clock_; }
    Hbm& hbm() { return hbm_; }
    const std::deque<Window>& windows() const { return windows_; }

    /// Raised when a kernel is done.
    Wake& kernel_done() { return kernel_done_; }

    /// Gives a kernel's registers the next free window.
    void map(RegisterBank& bank);

    pcie::Endpoint& endpoint() { return endpoint_; }

    /// The bus address at which the control bus starts.
    std::uint64_t bar() const { return bar_; }

    /// From a write's arrival until the host goes on.
    Time write_time() const { return *write_time_; }

    /// The DMA engine that reads the host's memory into HBM, or the one that writes it. Both raise dma_done().
    pcie::Copier& dma(pcie::Command command) { return command == pcie::Command::read ? to_card_ : from_card_; }
    Wake& dma_done() { return dma_done_; }

private:
    void wired() override;
    void serve_control(Transfer& transfer);

    Param<std::string> revision_{this, "revision", "2025", "The VNx release", one_of({"2021", "2025"})};
    Param<Frequency> frequency_{
        this, "clock", 300_MHz, "True frequency of the kernel clock", between(1_MHz, 2000_MHz), Origin::source};
    Param<Frequency> nominal_clock_{this, "nominal_clock", *frequency_,
                                    "What drivers take the kernel clock to be; by default they are right",
                                    between(1_MHz, 2000_MHz)};
    Param<Time> read_time_{this,
                           "register_read",
                           600_ns,
                           "What the card and its driver add to a register read's way over PCIe",
                           between(10_ns, 1_s),
                           Origin::assumed};
    Param<Time> write_time_{this,           "register_write", 60_ns, "The same for a write", between(10_ns, 1_s),
                            Origin::assumed};
    Param<Time> interrupt_latency_{this,
                                   "interrupt_latency",
                                   1_us,
                                   "From the end of a kernel or a transfer until the host knows",
                                   between(10_ns, 1_s),
                                   Origin::assumed};
    Param<ByteRate> dma_rate_{this,
                              "dma_rate",
                              12'000_MBps,
                              "The most that each of its two DMA engines moves",
                              between(1_MBps, 500'000_MBps),
                              Origin::assumed};
    Finding unmapped_{this, "unmapped-register", "Software accessed an address that belongs to no kernel"};

    Clock clock_{*frequency_, Random(path() + ".clock").uniform()};
    Hbm hbm_{this};
    Wake kernel_done_{*interrupt_latency_};
    Wake dma_done_{*interrupt_latency_};
    std::deque<Window> windows_;

    pcie::Endpoint endpoint_{this, {.ability = {3, 16}}};
    Target control_{"control", [this](Transfer& transfer) { serve_control(transfer); }};
    Initiator to_control_{"bar"};
    std::uint64_t bar_ = 0;
    pcie::Capacity h2c_{this, "dma_h2c", "The DMA engine that fills buffers", dma_rate_->value};
    pcie::Capacity c2h_{this, "dma_c2h", "The DMA engine that reads them back", dma_rate_->value};
    pcie::Copier to_card_{this, endpoint_.requester(), hbm_.memory(), {[this](Time now) { dma_done_.raise(now); }}};
    pcie::Copier from_card_{this, endpoint_.requester(), hbm_.memory(), {[this](Time now) { dma_done_.raise(now); }}};
};

}  // namespace twinbed::alveo
