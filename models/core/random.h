#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace twinbed {

/// A stream of random numbers that depends on the run's seed and its own name alone, so that adding a model or a
/// fault disturbs no other. It is SplitMix64; the standard distributions would differ between C++ libraries.
class Random {
public:
    Random(std::uint64_t seed, std::string_view name);

    /// Uses the seed of this run.
    explicit Random(std::string_view name);

    std::uint64_t next();

    /// From 0 to just below 1.
    double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
    std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(next() % bound); }

    /// Draws nothing when the probability is 0.
    bool happens(double probability) { return probability > 0 && uniform() < probability; }
    void fill(std::span<std::uint8_t> bytes);

private:
    std::uint64_t state_;
};

}  // namespace twinbed
