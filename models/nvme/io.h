#pragma once

#include "models/core/random.h"
#include "models/nvme/mover.h"
#include "models/nvme/reader.h"
#include "models/nvme/write_buffer.h"

namespace twinbed::nvme {

/// Executes I/O commands on the one namespace. The drive is taken to be full: a block that was never written, or was
/// trimmed, reads as zeros and takes as long as any other.
class Io final : public Scope {
public:
    Io(Scope* ssd, const Traits& traits, Queues& queues, Mover& mover);

    void execute(Time now, Job& job);

    /// Runs `then` once no write that has completed can be lost.
    void flush(Time now, std::function<void(Time)> then);

    SparseMemory& data() { return data_; }

    bool cache_enabled = true;

    Counter reads{this, "reads", "Read commands that succeeded"};
    Counter writes{this, "writes", "Write commands that succeeded"};
    Counter bytes_read{this, "bytes_read", "Bytes of the reads"};
    Counter bytes_written{this, "bytes_written", "Bytes of the writes"};
    Counter media_errors{this, "media_errors", "Reads and writes that the flash failed"};

private:
    /// A write that waits for room in the buffer.
    struct Admission {
        Job* job;
        std::int64_t bytes;
    };

    std::int64_t offset_of(const Job& job) const {
        return static_cast<std::int64_t>(job.command.first_block()) * *traits_.block;
    }
    bool is_inside(std::uint64_t first, std::uint64_t blocks) const {
        return first <= traits_.blocks() && blocks <= traits_.blocks() - first;
    }

    Time run_firmware(Time now, Time work, bool followed = false);
    void later(Time time, Job& job, std::function<void(Time)> then);
    void transfer(Time now, Job& job, bool is_read);
    void read(Time now, Job& job);
    void end_read(Time now, Job& job);
    void write(Time now, Job& job);
    void admit(Time now);
    void end_write(Time now, Job& job);
    void write_zeroes(Time now, Job& job);
    void manage_dataset(Time now, Job& job);
    void trim(Time now, Job& job);
    void unmap(const Job& job, const Range& range);
    void complete_durably(Time now, Job& job);
    bool is_unreadable(std::int64_t offset, std::int64_t size);
    void fail_on_media(Time now, Job& job, Status status);
    void refuse_range(Time now, Job& job);

    const Traits& traits_;
    Queues& queues_;
    Mover& mover_;
    Param<Time> read_command_{
        this,          "read_command_time", 2040_ns, "The firmware takes one read in this time", between(0_ns, 1_s),
        Origin::fitted};
    Param<Time> write_command_{
        this, "write_command_time", 2_us, "The same for any other command", between(0_ns, 1_s), Origin::assumed};
    Param<Time> read_latency_{this,
                              "read_latency",
                              1700_ns,
                              "What the controller adds to a read without holding up others",
                              between(0_ns, 1_s),
                              Origin::fitted};
    Param<Time> write_latency_{this,          "write_latency", 4400_ns, "The same for a write", between(0_ns, 1_s),
                               Origin::fitted};
    Param<Time> lookup_{
        this,          "lookup_latency", 7_us, "What it adds to either if that continues no stream", between(0_ns, 1_s),
        Origin::fitted};
    Param<Time> unmap_{this,
                       "trim_time",
                       20_us,
                       "The firmware's time for each range that is trimmed or zeroed",
                       between(0_ns, 1_s),
                       Origin::assumed};
    Param<bool> early_{this,     "early_completion", true, "Whether a write completes once it is in the buffer",
                       anything, Origin::assumed};
    Param<Bytes> bad_offset_{this, "bad_offset", 0_B, "Where the bytes start that cannot be read",
                             between(0_B, 262'144_GiB)};
    Param<Bytes> bad_size_{this, "bad_size", 0_B, "How many they are", between(0_B, 262'144_GiB)};
    Param<double> read_errors_{this, "read_errors", 0.0, "The part of the other reads that fail", between(0.0, 1.0)};
    Param<double> write_errors_{this, "write_errors", 0.0, "The part of the writes that fail", between(0.0, 1.0)};
    Counter trims_{this, "trims", "Ranges trimmed or zeroed"};
    Counter flushes_{this, "flushes", "Flush commands"};
    Finding media_error_{this, "media-error", "The flash failed a read or a write, as the scenario asked"};
    Resource firmware_{this, "firmware", "The firmware, which takes one command at a time"};

    Time firmware_free_;
    Random random_{path() + " media"};
    SparseMemory data_;
    SparseMemory scratch_;
    Flash flash_{this};
    Reader reader_{this, flash_, traits_.size(), *lookup_};
    WriteBuffer buffer_{this, flash_, [this](Time now) { admit(now); }};
    Streams<std::optional<std::int64_t>> write_streams_;  // each with its start
    Ring<Admission> admissions_;
    Calendar<Job*> later_{this, [](Time now, Job* job) { job->go_on(now); }};
};

}  // namespace twinbed::nvme
