#include "models/mcu/isa/soft_float.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <utility>

namespace twinbed::mcu::soft {
namespace {

using Wide = __uint128_t;

/// Leaves room for a carry above a product of 106 bits, and for guard bits below it.
constexpr int working_bits = 126;

/// significand times 2 to the exponent. Where bits were shifted out, the lowest bit is set in their place.
struct Number {
    bool negative = false;
    bool infinite = false;
    int exponent = 0;
    Wide significand = 0;

    bool is_zero() const { return !infinite && significand == 0; }
};

int width_of(Wide value) {
    const auto high = static_cast<std::uint64_t>(value >> 64);
    return static_cast<int>(high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(value)));
}

/// Not for a NaN.
Number unpack(Format format, std::uint64_t bits) {
    const std::uint64_t magnitude = format.magnitude(bits);
    const auto biased = static_cast<int>(magnitude >> format.fraction_bits);
    const std::uint64_t fraction = magnitude % format.least_normal();
    return {bits != magnitude, magnitude == format.infinity(),
            std::max(biased, 1) - format.bias() - format.fraction_bits,
            biased == 0 ? fraction : fraction | format.least_normal()};
}

Number widened(Number number, int bits) {
    const int shift = bits - width_of(number.significand);
    number.significand <<= shift;
    number.exponent -= shift;
    return number;
}

Wide shift_sticky(Wide value, int shift) {
    if (shift >= 128) return value != 0 ? 1 : 0;
    return value >> shift | (value >> shift << shift != value ? 1 : 0);
}

struct Rounded {
    Wide value;
    bool inexact;
};

/// To a multiple of 2 to the power of `exponent`.
Rounded round_to(const Number& number, int exponent, Rounding rounding) {
    const int shift = exponent - number.exponent;
    if (shift <= 0) return {number.significand << -shift, false};
    const Wide quarters = shift == 1 ? number.significand << 1 : shift_sticky(number.significand, shift - 2);
    const Wide whole = quarters >> 2;
    const auto rest = static_cast<int>(quarters & 3);
    bool up = false;
    switch (rounding) {
        case Rounding::nearest_even: up = rest > 2 || (rest == 2 && (whole & 1) != 0); break;
        case Rounding::nearest_away: up = rest >= 2; break;
        case Rounding::down: up = rest > 0 && number.negative; break;
        case Rounding::up: up = rest > 0 && !number.negative; break;
        case Rounding::towards_zero: break;
    }
    return {whole + (up ? 1 : 0), rest > 0};
}

std::uint64_t overflowed(const Unit& unit, bool negative) {
    unit.flags |= flag::overflow | flag::inexact;
    const bool stays_finite =
        unit.rounding == Rounding::towards_zero || unit.rounding == (negative ? Rounding::up : Rounding::down);
    return unit.format.infinity() - (stays_finite ? 1 : 0);
}

std::uint64_t pack(const Unit& unit, const Number& number) {
    const Format& format = unit.format;
    const std::uint64_t sign = number.negative ? format.sign() : 0;
    if (number.infinite) return sign | format.infinity();
    if (number.is_zero()) return sign;
    const int top = number.exponent + width_of(number.significand) - 1;
    if (top > format.bias()) return sign | overflowed(unit, number.negative);
    const int least_top = 1 - format.bias();
    const int kept_top = std::max(top, least_top);
    const Rounded rounded = round_to(number, kept_top - format.fraction_bits, unit.rounding);
    // The leading bit, and a carry out of it, add to the exponent.
    const std::uint64_t magnitude =
        (kept_top - least_top) * format.least_normal() + static_cast<std::uint64_t>(rounded.value);
    if (magnitude >= format.infinity()) return sign | overflowed(unit, number.negative);
    if (!rounded.inexact) return sign | magnitude;
    unit.flags |= flag::inexact;
    // It is tiny if it would be below the normal numbers even with all the bits that one of those has.
    if (top < least_top &&
        top + width_of(round_to(number, top - format.fraction_bits, unit.rounding).value) - format.fraction_bits - 1 <
            least_top)
        unit.flags |= flag::underflow;
    return sign | magnitude;
}

std::uint64_t invalid_result(const Unit& unit) {
    unit.flags |= flag::invalid;
    return unit.format.nan();
}

bool has_nan(const Unit& unit, Format format, std::initializer_list<std::uint64_t> operands) {
    bool found = false;
    for (const std::uint64_t bits : operands) {
        found |= format.is_nan(bits);
        if (format.is_signalling(bits)) unit.flags |= flag::invalid;
    }
    return found;
}

std::uint64_t sum(const Unit& unit, Number a, Number b) {
    if (a.infinite && b.infinite && a.negative != b.negative) return invalid_result(unit);
    if (a.infinite || b.infinite) return pack(unit, a.infinite ? a : b);
    if (a.is_zero() != b.is_zero()) return pack(unit, a.is_zero() ? b : a);
    a = widened(a, working_bits);
    b = widened(b, working_bits);
    if (std::pair(a.exponent, a.significand) < std::pair(b.exponent, b.significand)) std::swap(a, b);
    const Wide smaller = shift_sticky(b.significand, a.exponent - b.exponent);
    a.significand = a.negative == b.negative ? a.significand + smaller : a.significand - smaller;
    if (a.is_zero() && a.negative != b.negative) a.negative = unit.rounding == Rounding::down;
    return pack(unit, a);
}

bool is_zero_times_infinity(Format format, std::uint64_t a, std::uint64_t b) {
    return std::min(format.magnitude(a), format.magnitude(b)) == 0 &&
           std::max(format.magnitude(a), format.magnitude(b)) == format.infinity();
}

Number product(const Number& a, const Number& b) {
    return {a.negative != b.negative, a.infinite || b.infinite, a.exponent + b.exponent, a.significand * b.significand};
}

Wide integer_root(Wide value) {
    Wide root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(value)));
    root = (root + value / root) / 2;  // a step of Newton's, which never ends below the root
    while (root * root > value) --root;
    return root;
}

}  // namespace

std::uint64_t Unit::add(std::uint64_t a, std::uint64_t b) const {
    return has_nan(*this, format, {a, b}) ? format.nan() : sum(*this, unpack(format, a), unpack(format, b));
}

std::uint64_t Unit::multiply(std::uint64_t a, std::uint64_t b) const {
    if (is_zero_times_infinity(format, a, b)) return invalid_result(*this);
    return has_nan(*this, format, {a, b}) ? format.nan() : pack(*this, product(unpack(format, a), unpack(format, b)));
}

std::uint64_t Unit::multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) const {
    if (is_zero_times_infinity(format, a, b)) return invalid_result(*this);  // even if c is a quiet NaN
    if (has_nan(*this, format, {a, b, c})) return format.nan();
    return sum(*this, product(unpack(format, a), unpack(format, b)), unpack(format, c));
}

std::uint64_t Unit::divide(std::uint64_t a, std::uint64_t b) const {
    if (has_nan(*this, format, {a, b})) return format.nan();
    const Number top = widened(unpack(format, a), working_bits);
    const Number bottom = unpack(format, b);
    const bool negative = top.negative != bottom.negative;
    if ((top.infinite && bottom.infinite) || (top.is_zero() && bottom.is_zero())) return invalid_result(*this);
    if (top.infinite || bottom.infinite) return pack(*this, {negative, top.infinite});
    if (bottom.significand == 0) {
        flags |= flag::divide_by_zero;
        return pack(*this, {negative, true});
    }
    const Wide sticky = top.significand % bottom.significand != 0 ? 1 : 0;
    return pack(*this,
                {negative, false, top.exponent - bottom.exponent, top.significand / bottom.significand | sticky});
}

std::uint64_t Unit::square_root(std::uint64_t a) const {
    if (has_nan(*this, format, {a})) return format.nan();
    Number number = unpack(format, a);
    if (number.is_zero() || (number.infinite && !number.negative)) return a;
    if (number.negative) return invalid_result(*this);
    number = widened(number, working_bits - 1);
    if (number.exponent % 2 != 0) number = widened(number, working_bits);
    const Wide root = integer_root(number.significand);
    return pack(*this, {false, false, number.exponent / 2, root | (root * root != number.significand ? 1 : 0)});
}

std::uint64_t Unit::convert(Format from, std::uint64_t a) const {
    return has_nan(*this, from, {a}) ? format.nan() : pack(*this, unpack(from, a));
}

std::uint64_t Unit::from_integer(std::int64_t value) const {
    return pack(*this, {value < 0, false, 0, static_cast<Wide>(std::abs(value))});
}

std::int64_t Unit::to_integer(std::uint64_t a, std::int64_t least, std::int64_t most) const {
    const Number number = unpack(format, a);
    if (number.exponent + width_of(number.significand) <= 32) {
        const Rounded rounded = round_to(number, 0, rounding);
        const std::int64_t value = static_cast<std::int64_t>(rounded.value) * (number.negative ? -1 : 1);
        if (value >= least && value <= most) {
            if (rounded.inexact) flags |= flag::inexact;
            return value;
        }
    }
    flags |= flag::invalid;
    return number.negative && !format.is_nan(a) ? least : most;
}

}  // namespace twinbed::mcu::soft
