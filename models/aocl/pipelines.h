#pragma once

#include "models/aocl/ddr.h"
#include "models/aocl/schedule.h"
#include "models/core/calendar.h"
#include "models/core/track.h"

namespace twinbed::aocl {

/// The kernels of the design. A run goes in slices, each of which needs its share of the pipeline and of the banks. So
/// the slower of these sets its pace, and kernels that run together share the banks.
class Pipelines final : public Scope {
public:
    static constexpr int most_at_once = 4;

    /// What a run needs if it has the board to itself.
    struct Plan {
        Schedule schedule;
        Frequency fmax;
        Time pipeline;
        std::vector<Ddr::Demand> banks;
    };

    /// `done` is given the run's number.
    Pipelines(Scope* board, Ddr& ddr, std::function<void(Time, std::int64_t)> done);

    /// Throws InputError if it would take too long to simulate.
    Plan plan(const Launch& launch);

    /// Each kernel is a piece of hardware, which does one run at a time.
    bool can_start(const std::string& kernel) const;
    void start(Time now, std::int64_t number, const std::string& kernel, const Plan& plan);

    Frequency fmax() const { return *fmax_; }

private:
    /// A place for one of the runs that are under way.
    struct Slot {
        Slot(Scope* board, const std::string& suffix);

        Resource launch;
        Resource pipeline;
        Track track;
        std::int64_t number = 0;  // 0 while it is free
        std::string kernel;
        Plan plan;
        std::int64_t slices = 0;
        std::int64_t slices_done = 0;
    };

    void advance(Time now, Slot& slot);

    Ddr& ddr_;
    std::function<void(Time, std::int64_t)> done_;
    Param<Frequency> fmax_{
        this,           "fmax", {266.67e6}, "The kernel clock, unless aoc was given one", between(1_MHz, 2000_MHz),
        Origin::assumed};
    Param<Cycles> depth_{this,
                         "depth",
                         300_cycles,
                         "Stages of a kernel's pipeline, most of which wait for the memory",
                         between(1_cycles, 1'000'000_cycles),
                         Origin::assumed};
    Param<Time> launch_time_{
        this, "launch", 22'940_ns, "Fixed cost of each run of a kernel", between(0_ns, 1_s), Origin::fitted};
    Param<bool> accumulators_{this,     "float_accumulators",
                              true,     "Whether its DSP blocks add to a float sum in one cycle",
                              anything, Origin::assumed};
    Counter launches_{this, "launches", "Runs of kernels"};
    Counter cycles_{this, "cycles", "Cycles that their pipelines needed, without the waits for memory"};
    std::deque<Slot> slots_;
    Calendar<Slot*> due_{this, [this](Time now, Slot* slot) { advance(now, *slot); }};
};

}  // namespace twinbed::aocl
