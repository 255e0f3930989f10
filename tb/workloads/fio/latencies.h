#pragma once

#include <vector>

#include "models/core/time.h"

namespace twinbed::fio {

/// A histogram of any number of latencies, in bins that are less than 1% wide.
class Latencies {
public:
    void add(Time latency);
    void add(const Latencies& other);

    std::int64_t count() const { return count_; }

    // These need at least one latency, and give seconds.
    double least() const { return least_.seconds(); }
    double most() const { return most_.seconds(); }
    double mean() const { return sum_ / static_cast<double>(count_); }
    double deviation() const;

    /// The least latency that this many percent are no longer than.
    double percentile(double percent) const;

private:
    std::vector<std::int64_t> bins_;
    std::int64_t count_ = 0;
    double sum_ = 0;
    double squares_ = 0;
    Time least_ = Time::never();
    Time most_;
};

}  // namespace twinbed::fio
