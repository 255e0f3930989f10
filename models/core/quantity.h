#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "models/core/time.h"

namespace twinbed {

/// What a number measures. Values are always held in the base unit.
enum class Unit { count, ratio, cycles, time, frequency, size, length, bit_rate, byte_rate, rate };

/// The base unit's symbol, as result files give it: "s", "bit/s", or "" for a plain number.
std::string_view symbol(Unit unit);

/// The words for a value of this unit, with an example: "a time, such as 1.5 us".
std::string_view description(Unit unit);

/// Reads text such as "300 MHz", "1_000" or "0x100" into the base unit. Throws InputError.
double parse_quantity(std::string_view text, Unit unit);

struct Measure {
    double value = 0;
    std::optional<Unit> unit;  // empty for a bare number
};

/// Reads a quantity whose unit only the text tells. Throws InputError.
Measure parse_measure(std::string_view text);

/// Reads a whole number of up to 64 bits without rounding it. Throws InputError.
std::uint64_t parse_unsigned(std::string_view text);

/// Reads on/off, yes/no, true/false or 1/0. Throws InputError.
bool parse_flag(std::string_view text);

/// For people: scaled to a fitting prefix, and rounded to this many significant digits.
std::string format_quantity(double value, Unit unit, int digits = 4);
std::string format_time(Time time);
std::string format_size(std::int64_t bytes);

/// For files: the text reads back as the very same value.
std::string format_exactly(double value, Unit unit);

template <Unit>
struct Quantity {
    double value = 0;
    constexpr auto operator<=>(const Quantity&) const = default;
};

using Frequency = Quantity<Unit::frequency>;
using BitRate = Quantity<Unit::bit_rate>;
using ByteRate = Quantity<Unit::byte_rate>;
using Rate = Quantity<Unit::rate>;  ///< of packets, commands or the like
using Length = Quantity<Unit::length>;

/// A whole number with a unit. It is used in arithmetic as the plain number.
template <Unit>
struct Whole {
    std::int64_t value = 0;
    constexpr operator std::int64_t() const { return value; }
};

using Bytes = Whole<Unit::size>;
using Cycles = Whole<Unit::cycles>;

constexpr Frequency operator""_MHz(unsigned long long count) { return {static_cast<double>(count) * 1e6}; }
constexpr BitRate operator""_Gbps(unsigned long long count) { return {static_cast<double>(count) * 1e9}; }
constexpr ByteRate operator""_MBps(unsigned long long count) { return {static_cast<double>(count) * 1e6}; }
constexpr Length operator""_m(unsigned long long count) { return {static_cast<double>(count)}; }
constexpr Cycles operator""_cycles(unsigned long long count) { return {static_cast<std::int64_t>(count)}; }
constexpr Bytes operator""_B(unsigned long long count) { return {static_cast<std::int64_t>(count)}; }
constexpr Bytes operator""_KiB(unsigned long long count) { return {static_cast<std::int64_t>(count << 10)}; }
constexpr Bytes operator""_MiB(unsigned long long count) { return {static_cast<std::int64_t>(count << 20)}; }
constexpr Bytes operator""_GiB(unsigned long long count) { return {static_cast<std::int64_t>(count << 30)}; }

constexpr std::int64_t divide_up(std::int64_t amount, std::int64_t unit) { return (amount + unit - 1) / unit; }

}  // namespace twinbed
