#pragma once

#include <list>

#include "models/core/stream.h"
#include "models/gpu/kernel.h"

namespace twinbed::gpu {

/// The SMs, and the scheduler that gives them blocks in waves. An earlier launch gets a free SM first.
/// Not modelled: registers and shared memory as limits, and blocks of two kernels on one SM.
class Multiprocessors final : public Block {
public:
    using Done = std::function<void(Time)>;

    explicit Multiprocessors(Chip* chip);

    void launch(Time now, const std::string& name, Work& work, Done done);
    void launch(Time now, const std::string& name, PersistentKernel& kernel, Done done);

    /// Completes "<the GPU> ...". Empty unless a launch waits for SMs.
    std::string waiting_for() const;

private:
    struct Launch {
        std::string name;
        Done done;
        std::int64_t blocks_waiting;
        std::int64_t blocks_left;
        Work* work = nullptr;
        Cost cost{};
        PersistentKernel* persistent = nullptr;
    };

    struct Wave {
        Launch* launch;
        std::int64_t blocks;
        std::int64_t sms;
        Time computed{};
        Time moved{};

        Time end() const { return std::max(computed, moved); }
    };

    void dispatch(Time now);
    void start_wave(Time now, Launch& launch);
    void start_persistent(Time now, Launch& launch);
    void change_clock(Time now);
    void count(Time now, const Wave& wave, Time time);
    void end_wave(Cycle now);
    void end_blocks(Time now, const Wave& wave);
    void compute(Time now, const Launch& launch);

    const Chip& chip_;
    Resource arithmetic_{this, "sms", "The arithmetic of all SMs"};
    Resource memory_load_{this, "memory", "Its memory"};
    Time memory_free_at_;
    Frequency clock_ = *chip_.clock;  // at which the waves under way are timed
    Counter launched_{this, "kernels", "Kernels launched"};
    Counter blocks_{this, "blocks", "Blocks that have ended"};
    Finding illegal_{this, "illegal-address", "A kernel reached outside a buffer"};
    Probe taken_{this, "sms.taken", 16, "SMs that hold blocks"};
    std::int64_t free_ = *chip_.sms;
    std::list<Launch> launches_;
    std::vector<Wave> waves_;  // the next to end first
    Timer timer_{this, picosecond_clock, calls<&Multiprocessors::end_wave>};
};

}  // namespace twinbed::gpu
