#pragma once

#include <algorithm>

#include "models/core/time.h"
#include "tb/bridge/net/transport.h"

namespace twinbed::bridge {

/// How far a paced simulation may have come.
class WallClock {
public:
    void start(Time now) { start_ = {now, net::Wall::now()}; }

    Time allowed() const { return real_time() - slipped_; }

    /// Gives up the time by which the simulation is behind `now`. If it made that up later, a simulated timeout would
    /// run faster than the peer's next message.
    void slip_to(Time now) { slipped_ = std::max(slipped_, real_time() - now); }

    /// Takes it that real time has come as far as `now`.
    void leap_to(Time now) { start_.first += std::max(now - allowed(), Time{}); }

    void measure_lag(Time now) { greatest_lag_ = std::max(greatest_lag_, real_time() - now); }
    Time greatest_lag() const { return greatest_lag_; }

private:
    Time real_time() const {
        const std::chrono::nanoseconds passed = net::Wall::now() - start_.second;
        return start_.first + std::min(1_ns * passed.count(), longest_run);
    }

    std::pair<Time, net::Wall::time_point> start_;
    Time slipped_;
    Time greatest_lag_;
};

}  // namespace twinbed::bridge
