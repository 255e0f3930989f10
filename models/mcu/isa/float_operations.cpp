#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "models/mcu/isa/hart.h"

namespace twinbed::mcu {
namespace floating {

using Bits = std::uint64_t;

template <class Real>
constexpr bool is_single = sizeof(Real) == 4;

template <class Real>
constexpr soft::Format format_of = is_single<Real> ? soft::single_precision : soft::double_precision;

template <class Real>
Real real_of(Bits bits) {
    if constexpr (is_single<Real>) {
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else {
        return std::bit_cast<double>(bits);
    }
}

inline Bits bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
inline Bits bits_of(double value) { return std::bit_cast<Bits>(value); }

/// A single that is not boxed reads as a NaN.
template <class Real>
Bits unboxed(Bits bits) {
    if constexpr (is_single<Real>) return bits >= nan_box ? bits ^ nan_box : soft::single_precision.nan();
    return bits;
}

/// What an operation is given. Those registers that it does not have are of no use.
struct Operands {
    soft::Unit unit;
    Bits a;
    Bits b;
    Bits c;
    Bits raw;  // all of rs1, which may be an integer register
};

using Exact = Bits (*)(const Operands&);

/// Every case, with every flag. With an instruction that does not round, funct3 is small enough to pass for a mode.
template <class Real, Exact Compute>
[[gnu::noinline]] bool compute_exactly(Hart& hart, const Op* op) {
    const int mode = op->funct3 == dynamic_rounding ? hart.frm : op->funct3;
    if (mode > static_cast<int>(soft::Rounding::nearest_away) || !hart.use_floats()) return false;
    const Bits result = Compute({{format_of<Real>, static_cast<soft::Rounding>(mode), hart.fflags},
                                 unboxed<Real>(hart.registers[op->rs1]),
                                 unboxed<Real>(hart.registers[op->rs2]),
                                 unboxed<Real>(hart.registers[op->rs3]),
                                 hart.registers[op->rs1]});
    hart.registers[op->rd] = op->rd < reg::f0  ? static_cast<std::uint32_t>(result)
                             : is_single<Real> ? result | nan_box
                                               : result;
    hart.update_quick_floats();
    return true;
}

template <class Real, Exact Compute>
[[gnu::noinline]] std::int64_t exactly(Hart& hart, Op* op, std::int64_t budget) {
    return compute_exactly<Real, Compute>(hart, op) ? next(hart, op, budget) : stop_before(hart, op, budget);
}

// Each of these has the exact operation, and the host's. That says whether its result is sure to be right and to
// raise no flag but inexact. While that flag is clear, the result must also be sure to need no rounding.

template <class Real>
bool is_well_inside(Real value) {
    return std::abs(value) > std::numeric_limits<Real>::min() && std::abs(value) <= std::numeric_limits<Real>::max();
}

/// One of the two differences is itself exact.
template <class Real>
bool is_exact_sum(Real a, Real b, Real sum) {
    return sum - a == b && sum - b == a;
}

template <bool Negated>
struct Sum {
    static Bits exact(const Operands& in) { return in.unit.add(in.a, Negated ? in.b ^ in.unit.format.sign() : in.b); }

    template <class Real>
    static bool quick(Real a, Real b, Real /*c*/, Real& result) {
        result = Negated ? a - b : a + b;
        return std::abs(result) <= std::numeric_limits<Real>::max();  // a tiny sum is exact
    }

    template <class Real>
    static bool is_unrounded(Real a, Real b, Real /*c*/, Real result) {
        return is_exact_sum(a, Negated ? -b : b, result);
    }
};

struct Product {
    static Bits exact(const Operands& in) { return in.unit.multiply(in.a, in.b); }

    template <class Real>
    static bool quick(Real a, Real b, Real /*c*/, Real& result) {
        result = a * b;
        return std::abs(result) <= std::numeric_limits<Real>::max() &&
               ((std::abs(result) > std::numeric_limits<Real>::min()) | (a == 0) | (b == 0));
    }

    template <class Real>
    static bool is_unrounded(Real a, Real b, Real /*c*/, Real result) {
        return is_single<Real> ? static_cast<double>(a) * b == result : result == 0;
    }
};

/// For operations that are seldom exact.
struct Rounding {
    template <class Real>
    static bool is_unrounded(Real /*a*/, Real /*b*/, Real /*c*/, Real /*result*/) {
        return false;
    }
};

struct Quotient : Rounding {
    static Bits exact(const Operands& in) { return in.unit.divide(in.a, in.b); }

    template <class Real>
    static bool quick(Real a, Real b, Real /*c*/, Real& result) {
        result = a / b;
        return is_well_inside(result);
    }
};

struct Root : Rounding {
    static Bits exact(const Operands& in) { return in.unit.square_root(in.a); }

    template <class Real>
    static bool quick(Real a, Real /*b*/, Real /*c*/, Real& result) {
        result = a > 0 ? std::sqrt(a) : 0;
        return is_well_inside(result);
    }
};

template <bool NegatedProduct, bool NegatedAddend>
struct Fused {
    static Bits exact(const Operands& in) {
        const Bits sign = in.unit.format.sign();
        return in.unit.multiply_add(NegatedProduct ? in.a ^ sign : in.a, in.b, NegatedAddend ? in.c ^ sign : in.c);
    }

    static bool quick(double a, double b, double c, double& result) {
        result = std::fma(NegatedProduct ? -a : a, b, NegatedAddend ? -c : c);
        return is_well_inside(result) || (result == 0 && (a == 0 || b == 0));
    }

    /// The product is exact as a double. Rounding the sum twice is harmless unless the first time gives a tie.
    static bool quick(float a, float b, float c, float& result) {
        constexpr Bits dropped = (Bits{1} << 29) - 1;
        const double sum = static_cast<double>(NegatedProduct ? -a : a) * b + (NegatedAddend ? -c : c);
        result = static_cast<float>(sum);
        return (is_well_inside(result) && (bits_of(sum) & dropped) != dropped / 2 + 1) || sum == 0;
    }

    template <class Real>
    static bool is_unrounded(Real a, Real b, Real c, Real result) {
        if (!is_single<Real>) return a == 0 || b == 0;
        return is_exact_sum<double>(static_cast<double>(NegatedProduct ? -a : a) * b, NegatedAddend ? -c : c, result);
    }
};

/// For an instruction that rounds to the nearest, or as frm says.
template <class Real, class Arithmetic, int Count>
std::int64_t quickly(Hart& hart, Op* op, std::int64_t budget) {
    const Bits a = hart.registers[op->rs1];
    const Bits b = Count > 1 ? hart.registers[op->rs2] : a;
    const Bits c = Count > 2 ? hart.registers[op->rs3] : a;
    Real result;
    const bool is_right = hart.quick_floats && (!is_single<Real> || (a & b & c) >= nan_box) &&
                          Arithmetic::quick(real_of<Real>(a), real_of<Real>(b), real_of<Real>(c), result) &&
                          ((hart.fflags & soft::flag::inexact) != 0 ||
                           Arithmetic::is_unrounded(real_of<Real>(a), real_of<Real>(b), real_of<Real>(c), result));
    if (!is_right) [[unlikely]]
        return exactly<Real, Arithmetic::exact>(hart, op, budget);
    hart.registers[op->rd] = is_single<Real> ? bits_of(result) | nan_box : bits_of(result);
    return next(hart, op, budget);
}

Bits copy_sign(const Operands& in) { return in.unit.format.magnitude(in.a) | (in.b & in.unit.format.sign()); }
Bits copy_other_sign(const Operands& in) { return copy_sign(in) ^ in.unit.format.sign(); }
Bits multiply_signs(const Operands& in) { return in.a ^ (in.b & in.unit.format.sign()); }

/// Puts numbers in their order, with -0 before +0.
std::int64_t rank(const soft::Format& format, Bits bits) {
    const auto magnitude = static_cast<std::int64_t>(format.magnitude(bits));
    return (bits & format.sign()) != 0 ? -magnitude - 1 : magnitude;
}

bool is_unordered(const Operands& in, bool any_nan_is_invalid) {
    const soft::Format& format = in.unit.format;
    if (!format.is_nan(in.a) && !format.is_nan(in.b)) return false;
    if (any_nan_is_invalid || format.is_signalling(in.a) || format.is_signalling(in.b))
        in.unit.flags |= soft::flag::invalid;
    return true;
}

template <bool Larger>
Bits choose(const Operands& in) {
    const soft::Format& format = in.unit.format;
    if (is_unordered(in, false)) return !format.is_nan(in.a) ? in.a : !format.is_nan(in.b) ? in.b : format.nan();
    return (rank(format, in.a) > rank(format, in.b)) == Larger ? in.a : in.b;
}

template <bool IfLess, bool IfEqual>
Bits compare(const Operands& in) {
    const soft::Format& format = in.unit.format;
    if (is_unordered(in, IfLess)) return 0;
    if (in.a == in.b || format.magnitude(in.a | in.b) == 0) return IfEqual;
    return IfLess && rank(format, in.a) < rank(format, in.b);
}

Bits classify(const Operands& in) {
    const soft::Format& format = in.unit.format;
    const Bits magnitude = format.magnitude(in.a);
    if (format.is_nan(in.a)) return format.is_signalling(in.a) ? 1 << 8 : 1 << 9;
    const int size = magnitude == 0 ? 0 : magnitude < format.least_normal() ? 1 : magnitude < format.infinity() ? 2 : 3;
    return 1 << (magnitude == in.a ? 4 + size : 3 - size);
}

template <class Integer>
Bits to_integer(const Operands& in) {
    return in.unit.to_integer(in.a, std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max());
}

template <class Integer>
Bits from_integer(const Operands& in) {
    return in.unit.from_integer(static_cast<Integer>(in.raw));
}

Bits narrow(const Operands& in) { return in.unit.convert(soft::double_precision, in.raw); }
Bits widen(const Operands& in) { return in.unit.convert(soft::single_precision, unboxed<float>(in.raw)); }
Bits move_bits(const Operands& in) { return in.raw; }

constexpr std::uint32_t by_funct7 = 0xFE00'007F;
constexpr std::uint32_t by_funct3 = 0x7000;
constexpr std::uint32_t by_rs2 = 0x01F0'0000;

struct Table {
    std::vector<Operation> rows;

    template <class Real>
    static std::uint32_t code(std::uint32_t funct5, std::uint32_t rs2 = 0, std::uint32_t funct3 = 0,
                              std::uint32_t opcode = 0x53) {
        return funct5 << 27 | (is_single<Real> ? 0 : 1U << 25) | rs2 << 20 | funct3 << 12 | opcode;
    }

    void add(std::uint32_t mask, std::uint32_t match, const char* registers, Handler run, Kind kind = Kind::floating) {
        rows.push_back({mask, match, registers, Operation::Immediate::none, kind, run});
    }

    template <class Real, class Arithmetic, int Count>
    void add_arithmetic(std::uint32_t match, Kind kind = Kind::floating) {
        constexpr std::array masks{by_funct7 | by_rs2, by_funct7, 0x0600'007FU};
        constexpr std::array registers{"ff--", "fff-", "ffff"};
        for (const std::uint32_t mode : {0, dynamic_rounding})
            add(masks[Count - 1] | by_funct3, match | mode << 12, registers[Count - 1],
                quickly<Real, Arithmetic, Count>, kind);
        add(masks[Count - 1], match, registers[Count - 1], exactly<Real, Arithmetic::exact>, kind);
    }

    template <class Real>
    void add_format() {
        add_arithmetic<Real, Sum<false>, 2>(code<Real>(0));
        add_arithmetic<Real, Sum<true>, 2>(code<Real>(1));
        add_arithmetic<Real, Product, 2>(code<Real>(2));
        add_arithmetic<Real, Quotient, 2>(code<Real>(3), Kind::floating_divide);
        add_arithmetic<Real, Root, 1>(code<Real>(11), Kind::floating_divide);
        add_arithmetic<Real, Fused<false, false>, 3>(code<Real>(0, 0, 0, 0x43));
        add_arithmetic<Real, Fused<false, true>, 3>(code<Real>(0, 0, 0, 0x47));
        add_arithmetic<Real, Fused<true, false>, 3>(code<Real>(0, 0, 0, 0x4B));
        add_arithmetic<Real, Fused<true, true>, 3>(code<Real>(0, 0, 0, 0x4F));
        add(by_funct7 | by_funct3, code<Real>(4, 0, 0), "fff-", exactly<Real, copy_sign>);
        add(by_funct7 | by_funct3, code<Real>(4, 0, 1), "fff-", exactly<Real, copy_other_sign>);
        add(by_funct7 | by_funct3, code<Real>(4, 0, 2), "fff-", exactly<Real, multiply_signs>);
        add(by_funct7 | by_funct3, code<Real>(5, 0, 0), "fff-", exactly<Real, choose<false>>);
        add(by_funct7 | by_funct3, code<Real>(5, 0, 1), "fff-", exactly<Real, choose<true>>);
        add(by_funct7 | by_funct3, code<Real>(20, 0, 0), "xff-", exactly<Real, compare<true, true>>);
        add(by_funct7 | by_funct3, code<Real>(20, 0, 1), "xff-", exactly<Real, compare<true, false>>);
        add(by_funct7 | by_funct3, code<Real>(20, 0, 2), "xff-", exactly<Real, compare<false, true>>);
        add(by_funct7 | by_rs2, code<Real>(24, 0), "xf--", exactly<Real, to_integer<std::int32_t>>);
        add(by_funct7 | by_rs2, code<Real>(24, 1), "xf--", exactly<Real, to_integer<std::uint32_t>>);
        add(by_funct7 | by_rs2, code<Real>(26, 0), "fx--", exactly<Real, from_integer<std::int32_t>>);
        add(by_funct7 | by_rs2, code<Real>(26, 1), "fx--", exactly<Real, from_integer<std::uint32_t>>);
        add(by_funct7 | by_rs2 | by_funct3, code<Real>(28, 0, 1), "xf--", exactly<Real, classify>);
    }

    Table() {
        add_format<float>();
        add_format<double>();
        add(by_funct7 | by_rs2, code<float>(8, 1), "ff--", exactly<float, narrow>);
        add(by_funct7 | by_rs2, code<double>(8, 0), "ff--", exactly<double, widen>);
        add(by_funct7 | by_rs2 | by_funct3, code<float>(28), "xf--", exactly<float, move_bits>);
        add(by_funct7 | by_rs2 | by_funct3, code<float>(30), "fx--", exactly<float, move_bits>);
    }
};

}  // namespace floating

std::span<const Operation> float_operations() {
    static const floating::Table table;
    return table.rows;
}

}  // namespace twinbed::mcu
