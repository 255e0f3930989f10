#pragma once

#include <deque>

#include "models/core/stream.h"
#include "models/mcu/bus.h"
#include "models/mcu/convolution.h"

namespace twinbed::mcu {

/// Vanilla, QVanilla and QVanillaT: bus masters that compute one convolution. A job starts up, reads its operands,
/// computes, and writes its result, one after the other. Those without a STATUS hold the core in its store to CONTROL.
class Accelerator : public Peripheral {
public:
    struct Variant {
        std::uint32_t base;
        bool is_quantized;
        bool has_status;
    };

    const Variant variant;

    Extent extent() const override;
    std::int64_t jobs() const { return *jobs_; }
    std::int64_t busy_cycles() const { return *busy_cycles_; }

protected:
    Accelerator(const sc_core::sc_module_name& name, Variant which);

private:
    /// What the registers held at CONTROL.
    struct Job {
        Convolution shape;
        std::uint32_t result;

        std::vector<std::uint8_t> output{};
    };

    Initiator* registers() override { return &from_bus_; }
    bool is_busy() const override { return job_.has_value(); }
    bool is_steady(std::uint32_t /*offset*/) const override { return true; }
    void reset() override;

    void add_register(const char* name, const char* doc, std::function<void(Time, std::uint64_t)> written = {});
    std::uint32_t value(std::string_view name) const;
    void serve(Transfer& transfer);
    void start(Time now);
    std::string fault_in(const Job& job) const;
    std::vector<std::pair<std::string_view, std::int64_t>> operands(const Convolution& shape) const;
    void compute(Job& job) const;
    Cycle plan(Cycle start, const Job& job);
    void complete(Cycle now);

    template <class Value>
    std::vector<Value> fetch(const char* operand, std::int64_t count) const;

    Param<std::int64_t> base_{
        this,          "base", variant.base, "The address of its registers", between<std::int64_t>(0, 0xFFFF'FF00),
        Origin::source};
    Param<double> macs_per_cycle_{this,
                                  "macs_per_cycle",
                                  variant.has_status ? 0.5 : 0.0,
                                  "Its rate, padding included; 0 takes no time",
                                  between(0.0, 1e6),
                                  Origin::source};
    Param<Cycles> start_up_{
        this, "start_up", 0_cycles, "The fixed cost of a job", between(0_cycles, 1'000'000'000_cycles), Origin::source};
    Param<double> bytes_per_cycle_{this,
                                   "bytes_per_cycle",
                                   0.0,
                                   "The rate of its bus, over which each operand and result goes once; 0 takes no time",
                                   between(0.0, 1e6),
                                   Origin::source};
    Counter jobs_{this, "jobs", "Jobs started"};
    Counter busy_cycles_{this, "busy_cycles", "Their cycles"};
    Counter macs_{this, "macs", "Their multiply-adds"};
    Counter bytes_{this, "bytes", "What they read and wrote"};
    Finding bad_job_{this, "bad-job",
                     "A job had a dimension below 1, was too large, or lay outside the memory. That ends the run"};
    Finding written_while_busy_{this, "written-while-busy",
                                "A register was written during a job, which keeps what it had at its start"};
    Finding started_while_busy_{this, "started-while-busy", "CONTROL was written during a job, and was ignored"};
    Probe busy_{this, "busy", 1, "It has a job"};
    Probe reading_{this, "bus.read", 1, "It reads its operands; for one cycle if that takes no time"};
    Probe writing_{this, "bus.write", 1, "It writes its result, likewise"};

    RegisterBank bank_{this, static_cast<std::uint32_t>(Accelerator::extent().size)};
    std::deque<Register> registers_;
    Initiator from_bus_{"from_bus"};
    Target target_{"registers", [this](Transfer& transfer) { serve(transfer); }};
    Initiator to_bank_{"to_bank"};
    std::optional<Job> job_;
    Time ends_;
    bool has_started_ = false;
    Timer timer_{this, picosecond_clock, calls<&Accelerator::complete>};
};

}  // namespace twinbed::mcu
