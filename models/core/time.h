#pragma once

#include <cmath>
#include <compare>
#include <cstdint>
#include <limits>

namespace twinbed {

/// A count of some clock's edges. Edge 0 is the first one of the run.
using Cycle = std::int64_t;

/// The cycle of something that will not happen, or whose time is not known yet.
inline constexpr Cycle no_cycle = std::numeric_limits<Cycle>::max();

/// An instant or a span of simulated time. It is signed, so a negative difference does not wrap as sc_time's does.
struct Time {
    std::int64_t ps = 0;

    static constexpr Time never() { return {no_cycle}; }
    static Time from_seconds(double seconds) { return {std::llround(seconds * 1e12)}; }
    constexpr double seconds() const { return static_cast<double>(ps) / 1e12; }

    constexpr auto operator<=>(const Time&) const = default;
    constexpr Time operator+(Time other) const { return {ps + other.ps}; }
    constexpr Time operator-(Time other) const { return {ps - other.ps}; }
    constexpr Time operator*(std::int64_t factor) const { return {ps * factor}; }
    constexpr Time& operator+=(Time other) { return *this = *this + other; }
};

constexpr Time operator""_ps(unsigned long long count) { return {static_cast<std::int64_t>(count)}; }
constexpr Time operator""_ns(unsigned long long count) { return 1'000_ps * static_cast<std::int64_t>(count); }
constexpr Time operator""_us(unsigned long long count) { return 1'000_ns * static_cast<std::int64_t>(count); }
constexpr Time operator""_ms(unsigned long long count) { return 1'000_us * static_cast<std::int64_t>(count); }
constexpr Time operator""_s(unsigned long long count) { return 1'000_ms * static_cast<std::int64_t>(count); }

/// No run goes beyond this, which leaves Time room for any delay that is added to it.
inline constexpr Time longest_run = 86'400_s * 30;

}  // namespace twinbed
