#include <array>
#include <initializer_list>

#include "models/mcu/isa/instruction.h"

namespace twinbed::mcu {
namespace {

using Word = std::uint32_t;

// Opcodes with their funct3 and funct7.
enum : Word {
    op_lw = 0x2003,
    op_flw = 0x2007,
    op_fld = 0x3007,
    op_sw = 0x2023,
    op_fsw = 0x2027,
    op_fsd = 0x3027,
    op_addi = 0x0013,
    op_slli = 0x1013,
    op_srli = 0x5013,
    op_srai = 0x4000'5013,
    op_andi = 0x7013,
    op_add = 0x0033,
    op_sub = 0x4000'0033,
    op_xor = 0x4033,
    op_or = 0x6033,
    op_and = 0x7033,
    op_lui = 0x37,
    op_beq = 0x0063,
    op_bne = 0x1063,
    op_jalr = 0x67,
    op_jal = 0x6F,
    op_ebreak = system_bits::ebreak,
    op_illegal = 0,
};

Word type_r(Word op, Word rd, Word rs1, Word rs2) { return op | rd << 7 | rs1 << 15 | rs2 << 20; }
Word type_i(Word op, Word rd, Word rs1, Word immediate) { return type_r(op, rd, rs1, immediate); }
Word type_s(Word op, Word rs2, Word rs1, Word offset) {
    return type_r(op, field(offset, 4, 0), rs1, rs2) | field(offset, 11, 5) << 25;
}

Word type_b(Word op, Word rs1, Word offset) {
    return type_s(op, reg::zero, rs1, field(offset, 12, 12) << 11 | (offset & 0x7FE) | field(offset, 11, 11));
}

Word type_j(Word rd, Word offset) {
    return op_jal | rd << 7 | (offset & 0xF'F000) | field(offset, 11, 11) << 20 | field(offset, 10, 1) << 21 |
           field(offset, 20, 20) << 31;
}

/// Gathers an immediate. `places` says where in it each bit belongs, from bit `high` of the instruction downwards.
Word gather(Word half, int high, std::initializer_list<int> places) {
    Word value = 0;
    for (const int place : places) value |= (half >> high-- & 1) << place;
    return value;
}

Word short_register(Word half, int low) { return 8 + field(half, low + 2, low); }
Word small_immediate(Word half) { return sign_extend(field(half, 12, 12) << 5 | field(half, 6, 2), 6); }

Word expand_quadrant_0(Word half) {
    const Word other = short_register(half, 2);
    const Word base = short_register(half, 7);
    const Word word_offset = gather(half, 12, {5, 4, 3}) | gather(half, 6, {2, 6});
    const Word double_offset = gather(half, 12, {5, 4, 3}) | gather(half, 6, {7, 6});
    const Word frame_offset = gather(half, 12, {5, 4, 9, 8, 7, 6, 2, 3});
    switch (field(half, 15, 13)) {
        case 0: return frame_offset == 0 ? op_illegal : type_i(op_addi, other, reg::sp, frame_offset);
        case 1: return type_i(op_fld, other, base, double_offset);
        case 2: return type_i(op_lw, other, base, word_offset);
        case 3: return type_i(op_flw, other, base, word_offset);
        case 5: return type_s(op_fsd, other, base, double_offset);
        case 6: return type_s(op_sw, other, base, word_offset);
        case 7: return type_s(op_fsw, other, base, word_offset);
        default: return op_illegal;
    }
}

Word expand_arithmetic(Word half) {
    constexpr std::array with_registers{op_sub, op_xor, op_or, op_and};
    const Word rd = short_register(half, 7);
    const Word which = field(half, 11, 10);
    if (which == 2) return type_i(op_andi, rd, rd, small_immediate(half));
    if (field(half, 12, 12) != 0) return op_illegal;
    if (which == 3) return type_r(with_registers.at(field(half, 6, 5)), rd, rd, short_register(half, 2));
    return type_i(which == 0 ? op_srli : op_srai, rd, rd, field(half, 6, 2));
}

Word expand_quadrant_1(Word half) {
    const Word rd = field(half, 11, 7);
    const Word jump_offset = sign_extend(gather(half, 12, {11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5}), 12);
    const Word branch_offset = sign_extend(gather(half, 12, {8, 4, 3}) | gather(half, 6, {7, 6, 2, 1, 5}), 9);
    switch (field(half, 15, 13)) {
        case 0: return type_i(op_addi, rd, rd, small_immediate(half));
        case 1: return type_j(reg::ra, jump_offset);
        case 2: return type_i(op_addi, rd, reg::zero, small_immediate(half));
        case 3:
            if (small_immediate(half) == 0) return op_illegal;
            if (rd != reg::sp) return op_lui | rd << 7 | small_immediate(half) << 12;
            return type_i(op_addi, rd, rd, sign_extend(gather(half, 12, {9}) | gather(half, 6, {4, 6, 8, 7, 5}), 10));
        case 4: return expand_arithmetic(half);
        case 5: return type_j(reg::zero, jump_offset);
        case 6: return type_b(op_beq, short_register(half, 7), branch_offset);
        default: return type_b(op_bne, short_register(half, 7), branch_offset);
    }
}

Word expand_move_or_jump(Word rd, Word rs2, bool upper) {
    if (rs2 != reg::zero) return type_r(op_add, rd, upper ? rd : 0, rs2);
    if (rd != reg::zero) return type_i(op_jalr, upper ? reg::ra : reg::zero, rd, 0);
    return upper ? op_ebreak : op_illegal;
}

Word expand_quadrant_2(Word half) {
    const Word rd = field(half, 11, 7);
    const Word rs2 = field(half, 6, 2);
    const bool upper = field(half, 12, 12) != 0;
    const Word load_offset = gather(half, 12, {5}) | gather(half, 6, {4, 3, 2, 7, 6});
    const Word store_offset = gather(half, 12, {5, 4, 3, 2, 7, 6});
    switch (field(half, 15, 13)) {
        case 0: return upper ? op_illegal : type_i(op_slli, rd, rd, rs2);
        case 1: return type_i(op_fld, rd, reg::sp, gather(half, 12, {5}) | gather(half, 6, {4, 3, 8, 7, 6}));
        case 2: return rd == reg::zero ? op_illegal : type_i(op_lw, rd, reg::sp, load_offset);
        case 3: return type_i(op_flw, rd, reg::sp, load_offset);
        case 4: return expand_move_or_jump(rd, rs2, upper);
        case 5: return type_s(op_fsd, rs2, reg::sp, gather(half, 12, {5, 4, 3, 8, 7, 6}));
        case 6: return type_s(op_sw, rs2, reg::sp, store_offset);
        default: return type_s(op_fsw, rs2, reg::sp, store_offset);
    }
}

}  // namespace

std::uint32_t expand(std::uint32_t half) {
    const Word quadrant = half & 3;
    return quadrant == 0 ? expand_quadrant_0(half) : quadrant == 1 ? expand_quadrant_1(half) : expand_quadrant_2(half);
}

}  // namespace twinbed::mcu
