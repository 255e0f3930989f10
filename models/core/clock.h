#pragma once

#include "models/core/quantity.h"

namespace twinbed {

/// A span of time to 2^-64 ps, so that its multiples do not drift: 322.265625 MHz in whole ps would be 10 ppm off.
class Period {
public:
    constexpr Period() = default;
    static Period per(double events_per_second);

    Time times(std::int64_t count) const { return {count * whole_ + high_product(count, fraction_)}; }

    /// Moves `time` on by `count` periods. `remainder` carries what is less than 1 ps from call to call.
    void advance(Time& time, std::uint64_t& remainder, std::int64_t count) const {
        const auto sum = static_cast<__uint128_t>(static_cast<std::uint64_t>(count)) * fraction_ + remainder;
        remainder = static_cast<std::uint64_t>(sum);
        time.ps += count * whole_ + static_cast<std::int64_t>(sum >> 64);
    }

    /// The least count for which times() reaches `span`, which is positive.
    std::int64_t count_to_reach(Time span) const {
        const auto length = static_cast<std::uint64_t>(span.ps);
        const __uint128_t quotient = static_cast<__uint128_t>(length) * reciprocal_;
        const auto count = static_cast<std::int64_t>(quotient >> 64) + 1;
        // The quotient is too small by less than `length` in its last place, which seldom reaches a whole number.
        if (static_cast<std::uint64_t>(quotient) < ~length) [[likely]]
            return count;
        return times(count) < span ? count + 1 : count;
    }

private:
    static std::int64_t high_product(std::int64_t count, std::uint64_t fraction) {
        return static_cast<std::int64_t>(static_cast<__uint128_t>(static_cast<std::uint64_t>(count)) * fraction >> 64);
    }

    std::int64_t whole_ = 1;
    std::uint64_t fraction_ = 0;
    std::uint64_t reciprocal_ = ~std::uint64_t{0};
};

/// A clock domain. It never ticks: it converts between cycles and time. A default clock has an edge every picosecond.
class Clock {
public:
    constexpr Clock() = default;

    /// `phase` places edge 0 within the first period, from 0 to 1.
    explicit Clock(Frequency frequency, double phase = 0)
        : frequency_(frequency),
          period_(Period::per(frequency.value)),
          first_edge_(Time::from_seconds(phase / frequency.value)) {}

    Frequency frequency() const { return frequency_; }
    Time edge(Cycle cycle) const { return first_edge_ + period_.times(cycle); }
    Time span(Cycle cycles) const { return period_.times(cycles); }

    /// The first cycle whose edge is at or after `time`.
    Cycle next_cycle(Time time) const { return time <= first_edge_ ? 0 : period_.count_to_reach(time - first_edge_); }

    /// When something that happens at `time` has passed `stages` flip-flops of this domain.
    Time synchronize(Time time, Cycle stages) const { return edge(next_cycle(time) + stages); }

private:
    Frequency frequency_{1e12};
    Period period_;
    Time first_edge_;
};

/// For what counts plain time.
inline constexpr Clock picosecond_clock;

}  // namespace twinbed
