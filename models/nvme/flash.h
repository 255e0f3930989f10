#pragma once

#include <deque>

#include "models/core/counter.h"
#include "models/core/resource.h"
#include "models/pcie/protocol.h"

namespace twinbed::nvme {

/// The timing of the flash: dies that read and program pages, on channels that carry them to the controller. Pages are
/// striped over the channels first, and then over their dies.
/// Not modelled: the map of where a page was really written, erasing, suspending a program, wear.
class Flash final : public Scope {
public:
    explicit Flash(Scope* ssd);

    int dies() const { return static_cast<int>(dies_.size()); }
    std::int64_t page_size() const { return *page_size_; }
    std::int64_t program_size() const { return *program_size_; }
    Time read_time() const { return *read_time_; }

    /// Books the reading of a page from `ready` on, and returns when `bytes` of it have reached the controller.
    Time read(Time now, Time ready, std::int64_t page, std::int64_t bytes);

    /// Books a program behind the reads that the die has, and returns its end.
    Time program(Time now, int die, std::int64_t bytes);

    /// A program counts for the job whose critical path is being followed only as it ends, since until then the write
    /// buffer has hidden it.
    void credit_program(int die);

    /// Whether the reads that are booked from now on are for that job.
    bool follows = false;

private:
    struct Die {
        Die(Scope* scope, int number) : load(scope, "die" + std::to_string(number), "A flash die") {}
        Resource load;
        Time free_at;
    };

    /// It is booked ahead, in the order of the commands. A page that is ready sooner takes the first gap that fits.
    class Channel {
    public:
        Channel(Scope* scope, int number) : load_(scope, "channel" + std::to_string(number), "A flash channel") {}

        /// Returns the start.
        Time book(Time now, Time ready, Time length, bool followed);

    private:
        Resource load_;
        std::vector<Serializer::Slot> booked_;  // in order
    };

    Time on_die(int die, Time usual) const;
    Time transfer_time(std::int64_t bytes) const { return std::max(wire_.time_for(bytes), 1_ps); }
    Channel& channel_of(int die) { return channels_[die % *channel_count_]; }

    Param<int> channel_count_{this, "channels", 12, "Flash channels", between(1, 64), Origin::assumed};
    Param<int> dies_each_{this, "dies", 4, "Dies on each", between(1, 64), Origin::assumed};
    Param<ByteRate> channel_rate_{
        this, "channel_rate", 400_MBps, "Rate of each channel", between(1_MBps, 100'000_MBps), Origin::assumed};
    Param<Bytes> page_size_{
        this,           "page_size", 16_KiB, "What a die reads at once", pcie::power_of_two(between(4_KiB, 256_KiB)),
        Origin::assumed};
    Param<Time> read_time_{this,          "read_time", 58_us, "tR: how long that takes, on average", between(1_ns, 1_s),
                           Origin::fitted};
    Param<Time> read_spread_{this,
                             "read_spread",
                             0_us,
                             "Every other page of a die takes this much more, and the rest this much less",
                             between(0_ns, 1_s),
                             Origin::assumed};
    Param<Bytes> program_size_{
        this,           "program_size", 64_KiB, "What a die programs at once, in all its planes", between(4_KiB, 1_MiB),
        Origin::assumed};
    Param<Time> program_time_{this,          "program_time", 2830_us, "tPROG: how long that takes", between(1_ns, 1_s),
                              Origin::fitted};
    Param<int> slow_die_{this, "slow_die", 0, "The die that slowdown applies to", between(0, 4095)};
    Param<double> slowdown_{this, "slowdown", 1.0, "How many times as long that die takes", between(1.0, 10'000.0)};
    Counter pages_read_{this, "pages_read", "Pages read from the flash, also ahead"};
    Counter programmed_{this, "bytes_programmed", "Bytes written to the flash, with the write amplification"};

    Serializer wire_{*channel_rate_};
    std::deque<Channel> channels_;
    std::deque<Die> dies_;
};

}  // namespace twinbed::nvme
