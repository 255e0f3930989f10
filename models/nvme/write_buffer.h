#pragma once

#include "models/core/calendar.h"
#include "models/core/ring.h"
#include "models/nvme/flash.h"

namespace twinbed::nvme {

/// Holds written data until it is in the flash. Whichever die has been idle longest programs the next of it.
class WriteBuffer final : public Scope {
public:
    /// Data comes in pieces of at most this size.
    static constexpr std::int64_t largest_piece = 64_KiB;

    /// `freed` runs when there may be room again.
    WriteBuffer(Scope* ssd, Flash& flash, std::function<void(Time)> freed);

    /// Takes room for data that is about to come, if there is any.
    bool reserve(Time now, std::int64_t bytes);

    /// That data has come. If it is scattered, collecting its garbage will cost further programs.
    void fill(Time now, std::int64_t bytes, bool scattered, bool followed);

    /// Runs `then` once all that has come so far is in the flash.
    void drain(Time now, std::function<void(Time)> then);

private:
    /// Some of the host's data, and what must be programmed because of it.
    struct Batch {
        std::int64_t bytes;
        std::int64_t work;
        bool followed;
    };

    struct Program {
        int die;
        std::int64_t bytes;
        bool followed;
    };

    struct Drain {
        std::int64_t work;
        std::function<void(Time)> then;
    };

    void start_programs(Time now);
    std::int64_t take(std::int64_t work);
    void end_program(Time now, Program program);

    Flash& flash_;
    std::function<void(Time)> freed_;
    Param<Bytes> size_{this,           "write_buffer", 4_MiB, "Size of its write buffer", between(64_KiB, 64_GiB),
                       Origin::assumed};
    Param<double> amplification_{this,
                                 "write_amplification",
                                 6.7,
                                 "Bytes programmed for each byte of a random write, on a full drive; 1 for a new one",
                                 between(1.0, 100.0),
                                 Origin::fitted};
    Probe level_{this, "write_buffer", 40, "Bytes in the write buffer"};

    std::int64_t taken_ = 0;
    Ring<Batch> batches_;
    std::int64_t work_given_ = 0;
    std::int64_t work_started_ = 0;
    Time last_end_;  // of the programs started
    Ring<int> idle_dies_;
    Ring<Drain> drains_;
    Ring<std::function<void(Time)>> draining_;  // only their last programs have yet to end
    Calendar<Program> programs_{this, [this](Time now, Program program) { end_program(now, program); }};
    Calendar<int> drained_{this, [this](Time now, int /*unused*/) { draining_.take()(now); }};
};

}  // namespace twinbed::nvme
