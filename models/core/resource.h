#pragma once

#include <algorithm>
#include <utility>

#include "models/core/clock.h"
#include "models/core/probe.h"

namespace twinbed {

/// Something that does one job at a time. The run's bottleneck is the one for which most frames were lost, or
/// else the busiest.
class Resource : public Declaration {
public:
    Resource(Scope* scope, const std::string& name, std::string doc, const Clock& clock = picosecond_clock)
        : Declaration(scope, name, std::move(doc)), clock_(clock), busy_probe_(scope, name + ".busy", 1, "In use") {}

    /// Jobs come in time order. Only those done for an application count, so that set-up traffic hides nothing.
    void count(Cycle from, Cycle cycles, bool for_application) {
        if (!for_application) return;
        if (busy_ == 0) [[unlikely]]
            first_use_ = from;
        last_use_ = from + cycles;
        busy_ += cycles;
    }

    /// Puts a job into the waveform.
    void record(Cycle from, Cycle cycles) const { busy_probe_.pulse(clock_.edge(from), clock_.edge(from + cycles)); }

    /// Does both, for a resource without a clock.
    void use(Time from, Time to, bool for_application) {
        count(from.ps, (to - from).ps, for_application);
        if (busy_probe_.recorded()) [[unlikely]]
            busy_probe_.pulse(from, to);
    }

    /// Counts one of several jobs that overlap, and had `share` of a resource without a clock.
    void share(Time from, Time to, Time share) {
        is_shared_ = true;
        first_use_ = busy_ == 0 ? from.ps : std::min(first_use_, from.ps);
        last_use_ = std::max(last_use_, to.ps);
        busy_ += share.ps;
    }

    /// Such a resource puts itself into the waveform.
    void show_busy(Time time, bool busy) const { busy_probe_.set(time, busy ? 1 : 0); }

    /// From one time to another it was full, and held back several jobs. Such spans come in order, and may repeat.
    void crowd(Time from, Time to) { crowded_ += to - std::max(from, std::exchange(crowded_until_, to)); }
    Time crowded() const { return crowded_; }

    /// This much of what has been counted was for the job whose critical path is being followed.
    void credit(Cycle cycles) { followed_ += cycles; }

    /// All that it does is for that job.
    void dedicate() { is_dedicated_ = true; }
    Time followed() const { return clock_.span(is_dedicated_ ? busy_ : followed_); }
    /// A frame was lost because the queue before this was full.
    void blame() { ++frames_lost_; }

    std::int64_t frames_lost() const { return frames_lost_; }
    Time busy() const { return clock_.span(busy_); }
    /// The same without what one that does its jobs in turn has booked beyond a time.
    Time busy_until(Time now) const {
        return busy() - (is_shared_ ? Time{} : std::clamp(last_use() - now, Time{}, busy()));
    }
    Time first_use() const { return clock_.edge(first_use_); }
    Time last_use() const { return clock_.edge(last_use_); }

    void show(Snapshot& snapshot) override;

private:
    Cycle busy_ = 0;
    Cycle first_use_ = 0;
    Cycle last_use_ = 0;
    std::int64_t frames_lost_ = 0;
    Cycle followed_ = 0;
    bool is_dedicated_ = false;
    bool is_shared_ = false;
    Time crowded_;
    Time crowded_until_;
    const Clock& clock_;
    Probe busy_probe_;
};

/// Hands out the time of something that moves bytes at a fixed rate, first come, first served.
class Serializer {
public:
    struct Slot {
        Time start;
        Time end;
    };

    Serializer() = default;
    explicit Serializer(ByteRate rate) : byte_time_(Period::per(rate.value)) {}
    explicit Serializer(BitRate rate) : Serializer(ByteRate{rate.value / 8}) {}

    Slot reserve(Time ready, std::int64_t bytes) {
        const Time start = free_at_ = std::max(free_at_, ready);
        byte_time_.advance(free_at_, remainder_, bytes);
        busy_ += free_at_ - start;
        return {start, free_at_};
    }

    Time time_for(std::int64_t bytes) const { return byte_time_.times(bytes); }
    Time free_at() const { return free_at_; }
    void show(Snapshot& snapshot);

private:
    Period byte_time_;
    Time free_at_;
    Time busy_;
    std::uint64_t remainder_ = 0;
};

}  // namespace twinbed
