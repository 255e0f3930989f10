#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "models/core/random.h"

// Ways to draw a block's number that need no table, since a drive has hundreds of millions of blocks.

namespace twinbed::fio {

/// A random order of the numbers below `count`.
class Shuffle {
public:
    Shuffle() = default;
    Shuffle(std::int64_t count, Random& random)
        : count_(count),
          mask_(std::bit_ceil(count_) - 1),
          shift_(std::popcount(mask_) / 2 + 1),
          keys_{random.next(), random.next(), random.next()} {}

    /// Each step permutes the numbers up to `mask_`, so repeating them until one is below `count_` permutes those.
    std::int64_t at(std::uint64_t index) const {
        do {
            index = stir(stir(stir(index, keys_[0]), keys_[1]), keys_[2]);
        } while (index >= count_);
        return static_cast<std::int64_t>(index);
    }

private:
    std::uint64_t stir(std::uint64_t value, std::uint64_t key) const {
        value = (value * 0xBF58476D1CE4E5B9 + key) & mask_;
        return value ^ (value >> shift_);
    }

    std::uint64_t count_ = 1;
    std::uint64_t mask_ = 0;
    int shift_ = 1;
    std::array<std::uint64_t, 3> keys_{};
};

/// Ranks below `count` by Zipf's law, with the approximation of Gray and others (SIGMOD 1994).
class Zipf {
public:
    Zipf() = default;
    Zipf(std::int64_t count, double theta) : count_(count), power_(1 - theta), first_two_(1 + std::pow(2, -theta)) {
        // The sum's tail is smooth enough for an integral.
        const std::int64_t summed = std::min<std::int64_t>(count, 100);
        for (int rank = 1; rank <= summed; ++rank) total_ += std::pow(rank, -theta);
        total_ += (std::pow(count + 0.5, power_) - std::pow(summed + 0.5, power_)) / power_;
        if (total_ > first_two_) slope_ = (1 - std::pow(2.0 / count, power_)) / (1 - first_two_ / total_);
    }

    std::int64_t rank(double uniform) const {
        if (uniform * total_ < first_two_) return uniform * total_ < 1 ? 0 : 1;
        const double share = std::pow(1 - slope_ * (1 - uniform), 1 / power_);
        return share < 1 ? static_cast<std::int64_t>(share * count_) : count_ - 1;
    }

private:
    std::int64_t count_ = 1;
    double power_ = 1;
    double first_two_ = 0;
    double total_ = 0;
    double slope_ = 0;
};

}  // namespace twinbed::fio
