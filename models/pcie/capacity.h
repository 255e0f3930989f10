#pragma once

#include "models/core/resource.h"

namespace twinbed::pcie {

/// Like std::llround() for a time that is not negative, but without a call for every packet.
inline Time round_time(double picoseconds) {
    return {(static_cast<std::int64_t>(2 * std::clamp(picoseconds, 0.0, 1.0 * longest_run.ps)) + 1) / 2};
}

/// Something that transfers share: one direction of a link, a DMA engine, a pool of tags. It counts in units of its
/// own, such as bytes.
class Capacity {
public:
    /// At the default rate a unit is one picosecond of its time.
    Capacity(Scope* scope, const std::string& name, std::string doc, double units_per_second = 1e12)
        : load_(scope, name, std::move(doc)) {
        set_rate(units_per_second);
    }

    /// A rate of 0 closes it.
    void set_rate(double units_per_second) { picoseconds_per_unit_ = 1e12 / units_per_second; }
    bool is_closed() const { return std::isinf(picoseconds_per_unit_); }

    double picoseconds_for(double units) const { return units * picoseconds_per_unit_; }
    Time time_for(double units) const { return round_time(picoseconds_for(units)); }
    bool in_use() const { return users_ > 0; }
    std::string path() const { return load_.path(); }
    const Resource& load() const { return load_; }

private:
    friend class Channel;
    friend class Sharing;

    void enter(Time now) {
        if (users_++ == 0) load_.show_busy(now, true);
    }

    void book(Time since, Time now, double units, bool followed) {
        const Time time = time_for(units);
        load_.share(since, now, time);
        if (followed) load_.credit(time.ps);
    }

    void leave(Time now) {
        if (--users_ == 0) load_.show_busy(now, false);
    }

    Resource load_;
    double picoseconds_per_unit_ = 1;
    int users_ = 0;

    // While the shares are worked out: the part of its time that its users would take if each ran as it does alone, the
    // part that is left, and what the open claims need per byte.
    double wanted_ = 0;
    double spare_ = 0;
    double claimed_ = 0;
};

}  // namespace twinbed::pcie
