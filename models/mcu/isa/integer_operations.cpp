#include "models/mcu/isa/hart.h"

namespace twinbed::mcu {
namespace integer {

using Word = std::uint32_t;
using Binary = Word (*)(Word, Word);

constexpr std::int64_t as_signed(Word word) { return static_cast<std::int32_t>(word); }

constexpr Word add(Word a, Word b) { return a + b; }
constexpr Word subtract(Word a, Word b) { return a - b; }
constexpr Word bit_and(Word a, Word b) { return a & b; }
constexpr Word bit_or(Word a, Word b) { return a | b; }
constexpr Word bit_xor(Word a, Word b) { return a ^ b; }
constexpr Word shift_left(Word a, Word b) { return a << b % 32; }
constexpr Word shift_right(Word a, Word b) { return a >> b % 32; }
constexpr Word shift_signed(Word a, Word b) { return static_cast<std::int32_t>(a) >> b % 32; }
constexpr Word equal(Word a, Word b) { return a == b; }
constexpr Word less(Word a, Word b) { return as_signed(a) < as_signed(b); }
constexpr Word below(Word a, Word b) { return a < b; }
constexpr Word multiply(Word a, Word b) { return a * b; }
constexpr Word high_signed(Word a, Word b) { return as_signed(a) * as_signed(b) >> 32; }
constexpr Word high_mixed(Word a, Word b) { return as_signed(a) * b >> 32; }
constexpr Word high_unsigned(Word a, Word b) { return std::uint64_t{a} * b >> 32; }

// In 64 bits, the least number over -1 needs no case of its own.
constexpr Word divide(Word a, Word b) { return b == 0 ? ~0U : as_signed(a) / as_signed(b); }
constexpr Word remainder(Word a, Word b) { return b == 0 ? a : as_signed(a) % as_signed(b); }
constexpr Word divide_unsigned(Word a, Word b) { return b == 0 ? ~0U : a / b; }
constexpr Word remainder_unsigned(Word a, Word b) { return b == 0 ? a : a % b; }

template <Binary Compute>
std::int64_t of_registers(Hart& hart, Op* op, std::int64_t budget) {
    hart.set_x(op->rd, Compute(hart.x(op->rs1), hart.x(op->rs2)));
    return next(hart, op, budget);
}

template <Binary Compute>
std::int64_t of_immediate(Hart& hart, Op* op, std::int64_t budget) {
    hart.set_x(op->rd, Compute(hart.x(op->rs1), op->immediate));
    return next(hart, op, budget);
}

template <bool FromPc, bool IsStack>
std::int64_t upper(Hart& hart, Op* op, std::int64_t budget) {
    hart.set_x(op->rd, (FromPc ? op->pc : 0) + op->immediate);
    if constexpr (IsStack) hart.stack.forms_at = op->pc + op->length;
    return next(hart, op, budget);
}

/// An instruction has either a second register or an immediate, and the other is 0.
template <Binary Compute>
std::int64_t move_stack(Hart& hart, Op* op, std::int64_t budget) {
    const Word before = hart.x(reg::sp);
    hart.set_x(reg::sp, Compute(hart.x(op->rs1), hart.x(op->rs2) + op->immediate));
    hart.stack.follow(op->pc, before, hart.x(reg::sp), op->rs1 == reg::sp);
    return next(hart, op, budget);
}

template <Binary Compare, Word Wanted>
std::int64_t branch(Hart& hart, Op* op, std::int64_t budget) {
    if (Compare(hart.x(op->rs1), hart.x(op->rs2)) == Wanted) return jump_to(hart, op, budget, op->pc + op->immediate);
    return next(hart, op, budget);
}

std::int64_t jump(Hart& hart, Op* op, std::int64_t budget) {
    hart.set_x(op->rd, op->pc + op->length);
    return jump_to(hart, op, budget, op->pc + op->immediate);
}

std::int64_t jump_indirect(Hart& hart, Op* op, std::int64_t budget) {
    const Word address = (hart.x(op->rs1) + op->immediate) & ~1U;
    hart.set_x(op->rd, op->pc + op->length);
    budget = count_exit(hart, op, budget);
    if (Op* block = hart.entry(address); budget > 0 && block && block->pc == address)
        return block->run(hart, block, budget);
    hart.pc = address;
    return budget;
}

using Form = Operation::Immediate;

constexpr Word by_opcode = 0x7F;
constexpr Word by_funct3 = 0x707F;
constexpr Word by_funct7 = 0xFE00'707F;
constexpr Word by_rd = 0xF80;
constexpr Word rd_is_sp = reg::sp << 7;

template <Binary Compute>
constexpr Operation with_registers(Word funct7, Word funct3, Kind kind = Kind::plain) {
    return {by_funct7, funct7 << 25 | funct3 << 12 | 0x33, "xxx-", Form::none, kind, of_registers<Compute>};
}

template <Binary Compute>
constexpr Operation with_immediate(Word funct3, Word mask = by_funct3, Word funct7 = 0) {
    return {mask, funct7 << 25 | funct3 << 12 | 0x13, "xx--", Form::i, Kind::plain, of_immediate<Compute>};
}

template <Binary Compare, Word Wanted>
constexpr Operation branch_if(Word funct3) {
    return {by_funct3, funct3 << 12 | 0x63, "-xx-", Form::b, Kind::branch, branch<Compare, Wanted>};
}

constexpr Operation csr_access(Word funct3) {
    return {by_funct3, funct3 << 12 | 0x73, funct3 < 4 ? "xx--" : "x---", Form::none, Kind::csr, stop_before};
}
constexpr Operation system(Word bits) { return {~0U, bits, "----", Form::none, Kind::system, stop_before}; }

// The first row that matches counts.
constexpr std::array table{
    Operation{by_funct3 | by_rd, 0x13 | rd_is_sp, "xx--", Form::i, Kind::plain, move_stack<add>},
    Operation{by_funct7 | by_rd, 0x33 | rd_is_sp, "xxx-", Form::none, Kind::plain, move_stack<add>},
    Operation{by_funct7 | by_rd, 0x4000'0033 | rd_is_sp, "xxx-", Form::none, Kind::plain, move_stack<subtract>},
    Operation{by_funct3 | by_rd, 0x7013 | rd_is_sp, "xx--", Form::i, Kind::plain, move_stack<bit_and>},
    Operation{by_opcode | by_rd, 0x37 | rd_is_sp, "x---", Form::u, Kind::plain, upper<false, true>},
    Operation{by_opcode | by_rd, 0x17 | rd_is_sp, "x---", Form::u, Kind::plain, upper<true, true>},
    Operation{by_opcode, 0x37, "x---", Form::u, Kind::plain, upper<false, false>},
    Operation{by_opcode, 0x17, "x---", Form::u, Kind::plain, upper<true, false>},
    Operation{by_opcode, 0x6F, "x---", Form::j, Kind::jump, jump},
    Operation{by_funct3, 0x67, "xx--", Form::i, Kind::jump, jump_indirect},
    branch_if<equal, 1>(0),
    branch_if<equal, 0>(1),
    branch_if<less, 1>(4),
    branch_if<less, 0>(5),
    branch_if<below, 1>(6),
    branch_if<below, 0>(7),
    with_immediate<add>(0),
    with_immediate<shift_left>(1, by_funct7),
    with_immediate<less>(2),
    with_immediate<below>(3),
    with_immediate<bit_xor>(4),
    with_immediate<shift_right>(5, by_funct7),
    with_immediate<shift_signed>(5, by_funct7, 0x20),
    with_immediate<bit_or>(6),
    with_immediate<bit_and>(7),
    with_registers<add>(0, 0),
    with_registers<subtract>(0x20, 0),
    with_registers<shift_left>(0, 1),
    with_registers<less>(0, 2),
    with_registers<below>(0, 3),
    with_registers<bit_xor>(0, 4),
    with_registers<shift_right>(0, 5),
    with_registers<shift_signed>(0x20, 5),
    with_registers<bit_or>(0, 6),
    with_registers<bit_and>(0, 7),
    with_registers<multiply>(1, 0, Kind::multiply),
    with_registers<high_signed>(1, 1, Kind::multiply),
    with_registers<high_mixed>(1, 2, Kind::multiply),
    with_registers<high_unsigned>(1, 3, Kind::multiply),
    with_registers<divide>(1, 4, Kind::divide),
    with_registers<divide_unsigned>(1, 5, Kind::divide),
    with_registers<remainder>(1, 6, Kind::divide),
    with_registers<remainder_unsigned>(1, 7, Kind::divide),
    // fence and fence.i have nothing to do: every store is seen at once, also by the fetch.
    Operation{by_funct3 & ~0x1000U, 0x0F, "----", Form::none, Kind::plain, next},
    csr_access(1),
    csr_access(2),
    csr_access(3),
    csr_access(5),
    csr_access(6),
    csr_access(7),
    system(system_bits::ecall),
    system(system_bits::ebreak),
    system(system_bits::mret),
    system(system_bits::wfi),
};

}  // namespace integer

std::span<const Operation> integer_operations() { return integer::table; }

}  // namespace twinbed::mcu
