#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace twinbed {

/// How often each value occurs among some samples, of which there is at least one.
struct Tally {
    explicit Tally(std::span<const std::uint32_t> samples);

    double mean() const;

    /// Of the whole population, as NumPy's std() gives it.
    double deviation() const;

    /// The least of the most frequent values.
    std::uint32_t mode() const;

    std::map<std::uint32_t, std::int64_t> counts;
    std::int64_t total;
};

}  // namespace twinbed
