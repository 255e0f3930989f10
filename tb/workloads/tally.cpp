#include "tb/workloads/tally.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace twinbed {

Tally::Tally(std::span<const std::uint32_t> samples) : total(std::ssize(samples)) {
    std::unordered_map<std::uint32_t, std::int64_t> unordered;
    for (const std::uint32_t sample : samples) ++unordered[sample];
    counts.insert(unordered.begin(), unordered.end());
}

double Tally::mean() const {
    double sum = 0;
    for (const auto& [value, count] : counts) sum += value * static_cast<double>(count);
    return sum / static_cast<double>(total);
}

double Tally::deviation() const {
    const double centre = mean();
    double sum = 0;
    for (const auto& [value, count] : counts) sum += (value - centre) * (value - centre) * static_cast<double>(count);
    return std::sqrt(sum / static_cast<double>(total));
}

std::uint32_t Tally::mode() const {
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace twinbed
