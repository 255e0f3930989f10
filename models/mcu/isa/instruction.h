#pragma once

#include <cstdint>
#include <span>

namespace twinbed::mcu {

struct Hart;
struct Op;

/// Executes an Op, and goes on with those that follow it while there is a budget of cycles. Returns what is left of
/// that.
using Handler = std::int64_t (*)(Hart&, Op*, std::int64_t budget);

/// The registers have one numbering: x0 to x31, one that takes what is written to x0, and f0 to f31.
namespace reg {
enum : std::uint8_t { zero = 0, ra = 1, sp = 2, s0 = 8, a0 = 10, a1 = 11, sink = 32, f0 = 33, count = 65 };
}

/// What an instruction does, as far as its cost and the core are concerned.
enum class Kind : std::uint8_t {
    plain,
    multiply,
    divide,
    floating,
    floating_divide,
    load,
    store,
    branch,
    jump,
    atomic,
    csr,
    system,
    illegal
};

namespace system_bits {
enum : std::uint32_t { ecall = 0x0000'0073, ebreak = 0x0010'0073, mret = 0x3020'0073, wfi = 0x1050'0073 };
}

namespace opcode {
enum : std::uint32_t {
    with_immediate = 0x13,
    auipc = 0x17,
    with_registers = 0x33,
    lui = 0x37,
    jalr = 0x67,
    jal = 0x6F
};
}

/// In the field rm: as frm says.
inline constexpr int dynamic_rounding = 7;

/// The first eight are as funct3 has them.
enum class Arithmetic { add, shift_left, less, below, bit_xor, shift_right, bit_or, bit_and, subtract, shift_signed };

/// As the upper five bits have them.
enum class Atomic {
    add = 0,
    swap = 1,
    load_reserved = 2,
    store_conditional = 3,
    bit_xor = 4,
    bit_or = 8,
    bit_and = 12,
    min = 16,
    max = 20,
    min_unsigned = 24,
    max_unsigned = 28
};

/// One row of the instruction set.
struct Operation {
    enum class Immediate : std::uint8_t { none, i, s, b, u, j };

    std::uint32_t mask;
    std::uint32_t match;
    const char* registers;  ///< a letter each for rd, rs1, rs2 and rs3: x, f, or - for none
    Immediate immediate;
    Kind kind;
    Handler run;
};

std::span<const Operation> integer_operations();
std::span<const Operation> memory_operations();
std::span<const Operation> float_operations();

struct Instruction {
    Handler run = nullptr;
    std::int32_t immediate = 0;
    std::uint8_t rd = reg::sink;
    std::uint8_t rs1 = reg::zero;
    std::uint8_t rs2 = reg::zero;
    std::uint8_t rs3 = reg::zero;
    std::uint32_t bits = 0;  ///< in the form of 32 bits, unless it is illegal
    std::uint8_t funct3 = 0;
    std::uint8_t length = 4;
    Kind kind = Kind::illegal;

    bool accesses_memory() const { return kind == Kind::load || kind == Kind::store || kind == Kind::atomic; }
    std::uint32_t opcode() const { return bits & 0x7F; }
    int access_size() const { return 1 << (funct3 & 3); }

    /// For plain arithmetic: what it computes.
    Arithmetic arithmetic() const {
        const auto usual = static_cast<Arithmetic>(funct3);
        if ((bits >> 30 & 1) == 0) return usual;
        if (usual == Arithmetic::shift_right) return Arithmetic::shift_signed;
        return opcode() == opcode::with_registers ? Arithmetic::subtract : usual;
    }
};

constexpr bool is_compressed(std::uint32_t bits) { return (bits & 3) != 3; }

/// The form of 32 bits of a compressed instruction, or 0 if it is illegal.
std::uint32_t expand(std::uint32_t half);

/// Of a compressed instruction, only the lower half of `bits` counts.
Instruction decode(std::uint32_t bits);

constexpr std::uint32_t field(std::uint32_t bits, int high, int low) {
    return bits >> low & ((2U << (high - low)) - 1);
}

constexpr std::int32_t sign_extend(std::uint32_t value, int bits) {
    return static_cast<std::int32_t>(value << (32 - bits)) >> (32 - bits);
}

}  // namespace twinbed::mcu
