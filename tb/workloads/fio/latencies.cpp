#include "tb/workloads/fio/latencies.h"

#include <algorithm>
#include <bit>

namespace twinbed::fio {
namespace {

// Each power of two of nanoseconds has 128 bins, and below 256 ns each nanosecond has one.
constexpr int bin_bits = 7;

std::size_t bin_of(Time latency) {
    const auto nanoseconds = static_cast<std::uint64_t>(latency.ps / 1000);
    const int shift = std::max(static_cast<int>(std::bit_width(nanoseconds)) - bin_bits - 1, 0);
    return (static_cast<std::size_t>(shift) << bin_bits) + (nanoseconds >> shift);
}

double middle_of(std::size_t bin) {
    const int shift = std::max(static_cast<int>(bin >> bin_bits) - 1, 0);
    return std::ldexp(static_cast<double>(bin - (static_cast<std::size_t>(shift) << bin_bits)) + 0.5, shift) * 1e-9;
}

}  // namespace

void Latencies::add(Time latency) {
    const std::size_t bin = bin_of(latency);
    if (bin >= bins_.size()) bins_.resize(bin + 1);
    ++bins_[bin];
    ++count_;
    sum_ += latency.seconds();
    squares_ += latency.seconds() * latency.seconds();
    least_ = std::min(least_, latency);
    most_ = std::max(most_, latency);
}

void Latencies::add(const Latencies& other) {
    bins_.resize(std::max(bins_.size(), other.bins_.size()));
    for (std::size_t bin = 0; bin < other.bins_.size(); ++bin) bins_[bin] += other.bins_[bin];
    count_ += other.count_;
    sum_ += other.sum_;
    squares_ += other.squares_;
    least_ = std::min(least_, other.least_);
    most_ = std::max(most_, other.most_);
}

double Latencies::deviation() const {
    return least_ == most_ ? 0 : std::sqrt(std::max(squares_ / static_cast<double>(count_) - mean() * mean(), 0.0));
}

double Latencies::percentile(double percent) const {
    const double wanted = percent / 100 * static_cast<double>(count_);
    std::int64_t seen = 0;
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
        seen += bins_[bin];
        if (seen > 0 && static_cast<double>(seen) >= wanted) return std::clamp(middle_of(bin), least(), most());
    }
    return most();
}

}  // namespace twinbed::fio
