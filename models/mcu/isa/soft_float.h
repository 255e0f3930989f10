#pragma once

#include <cstdint>

// IEEE 754 arithmetic in integers, with RISC-V's choices: tininess after rounding, and one canonical NaN.

namespace twinbed::mcu::soft {

struct Format {
    int exponent_bits;
    int fraction_bits;

    constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    constexpr std::uint64_t sign() const { return std::uint64_t{1} << (exponent_bits + fraction_bits); }
    constexpr std::uint64_t least_normal() const { return std::uint64_t{1} << fraction_bits; }
    constexpr std::uint64_t infinity() const { return sign() - least_normal(); }
    constexpr std::uint64_t nan() const { return infinity() | least_normal() >> 1; }
    constexpr std::uint64_t magnitude(std::uint64_t bits) const { return bits & (sign() - 1); }
    constexpr bool is_nan(std::uint64_t bits) const { return magnitude(bits) > infinity(); }
    constexpr bool is_signalling(std::uint64_t bits) const { return is_nan(bits) && magnitude(bits) < nan(); }
};

inline constexpr Format single_precision{8, 23};
inline constexpr Format double_precision{11, 52};

/// As the field rm has them.
enum class Rounding { nearest_even, towards_zero, down, up, nearest_away };

/// As the register fflags has them.
namespace flag {
enum : std::uint8_t { inexact = 1, underflow = 2, overflow = 4, divide_by_zero = 8, invalid = 16 };
}

/// Operations on the bits of numbers. Each adds to the flags.
struct Unit {
    Format format;
    Rounding rounding;
    std::uint8_t& flags;

    std::uint64_t add(std::uint64_t a, std::uint64_t b) const;
    std::uint64_t multiply(std::uint64_t a, std::uint64_t b) const;
    std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) const;
    std::uint64_t divide(std::uint64_t a, std::uint64_t b) const;
    std::uint64_t square_root(std::uint64_t a) const;
    std::uint64_t convert(Format from, std::uint64_t a) const;
    std::uint64_t from_integer(std::int64_t value) const;

    /// What does not fit gives the nearer limit, and a NaN the upper.
    std::int64_t to_integer(std::uint64_t a, std::int64_t least, std::int64_t most) const;
};

}  // namespace twinbed::mcu::soft
