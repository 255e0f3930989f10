#pragma once

#include "models/alveo/card.h"
#include "models/core/snapshot.h"
#include "models/core/stream.h"

namespace twinbed::alveo {

/// A model that a design places on a card. It runs on the card's kernel clock.
class Kernel : public Model {
public:
    explicit Kernel(const sc_core::sc_module_name& name);

    Card& card;
    const Clock& clock;

    template <class T>
    T by_revision(T in_2021, T in_2025) const {
        return alveo::by_revision(card.revision(), in_2021, in_2025);
    }
};

/// A kernel's registers, mapped on its card's control bus.
class KernelRegisters : public RegisterBank {
public:
    KernelRegisters(Kernel* kernel, std::uint32_t window, std::uint32_t decoded = 0)
        : RegisterBank(kernel, window, decoded) {
        kernel->card.map(*this);
    }

    /// Adds the read-only registers <name>_cycles, _bytes and _packets. With a `record_size`, each record of that many
    /// bytes counts as a packet, whatever its TLAST.
    void add_meter(std::uint32_t offset, const std::string& name, const std::string& what, const StreamMeter& meter,
                   int record_size = 0);
};

/// A kernel's AXI master port to HBM.
class MemoryPort : public Initiator {
public:
    explicit MemoryPort(Kernel* kernel) : Initiator("memory") {
        bind(kernel->card.hbm().add_port(kernel->path()));
        kernel->shares_state();
    }
};

/// The CTRL register of a Vitis kernel that is started by the host and then reports that it is done.
class KernelControl : public Block {
public:
    /// `start` runs for each write of AP_START, with the next cycle. It calls begin() if the kernel obeys.
    KernelControl(Kernel* kernel, KernelRegisters& registers, std::function<void(Cycle)> start);

    /// Adds the interrupt registers that HLS generates. No VNx driver uses them, and they have no effect.
    static void add_interrupt_registers(KernelRegisters& registers);

    bool idle() const { return idle_; }
    void begin(Cycle now);
    void finish_at(Cycle cycle) { finish_.set(cycle); }

    /// Goes idle without being done.
    void abort(Cycle now);

    /// Raises the finding for a start that came while the kernel was running.
    void report_busy(Cycle now);

private:
    void write(Time now, std::uint64_t value);
    void finish(Cycle now);

    Kernel& kernel_;
    std::function<void(Cycle)> start_;
    bool started_ = false;
    bool done_ = false;
    bool idle_ = true;
    Timer finish_{this, kernel_.clock, calls<&KernelControl::finish>};
    Finding busy_{this, "kernel-busy", "A kernel was started while it was running"};
    Probe running_{this, "running", 1, "Started and not yet done"};
};

}  // namespace twinbed::alveo
