#pragma once

#include <cstdint>
#include <filesystem>
#include <map>

namespace twinbed::explore {

/// How often each number of clock cycles occurred.
struct Distribution {
    std::map<double, std::int64_t> counts;
    std::int64_t total = 0;
    double seconds_per_cycle = 0;

    void add(double cycles);

    /// The least value with at least this share of the samples at or below it.
    double quantile(double share) const;

    /// Kolmogorov and Smirnov's: the largest gap between the shares of the two that are at or below any value.
    double distance_to(const Distribution& other) const;
};

/// Empty unless it is a file of samples, as write_csv() makes them. Throws InputError for one with a damaged row.
Distribution read_samples(const std::filesystem::path& file);

}  // namespace twinbed::explore
