#pragma once

#include <chrono>
#include <string>

#include "models/core/time.h"

namespace twinbed {

/// Tells standard error how a long run is going. A terminal gets one line that is rewritten.
class Progress {
public:
    /// `done` is from 0 to 1, or negative if it is not known.
    void update(Time simulated, double done);
    void update(const std::string& state, double done);
    void clear();

private:
    using Wall = std::chrono::steady_clock;

    bool is_due(double done);
    void report(std::string text, double done);

    Wall::time_point next_report_ = Wall::now() + std::chrono::seconds(1);
    Wall::time_point phase_began_ = Wall::now();
    double done_at_phase_start_ = 0;
    double last_done_ = -1;
    bool line_open_ = false;
};

}  // namespace twinbed
