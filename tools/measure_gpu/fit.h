#pragma once

#include <optional>
#include <vector>

#include "tools/measure_gpu/measurements.h"

namespace twinbed::measure_gpu {

struct CopyCost {
    double overhead = 0;
    double rate = 0;

    double time(std::int64_t size) const { return overhead + static_cast<double>(size) / rate; }
};

/// The line with the least squared relative error, and no negative overhead. Throws std::runtime_error if the times
/// do not rise with the size.
CopyCost fit_copies(const std::vector<Timing>& copies);

double median(std::vector<double> values);

/// Floating-point operations per second.
double sgemm_rate(const Timing& product);

/// FP32 lanes per SM, which no call reports. Empty for a family that is newer than this program.
std::optional<int> lanes_per_sm(int major, int minor);

/// The reported link, if the twin has such a link and it can carry this many bytes per second. Otherwise the slowest
/// x16 link that can, or else the fastest.
Link choose_link(std::optional<Link> reported, double rate);

}  // namespace twinbed::measure_gpu
