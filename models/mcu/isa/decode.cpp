#include <vector>

#include "models/mcu/isa/hart.h"

namespace twinbed::mcu {
namespace {

constexpr int opcodes = 32;

int opcode_of(std::uint32_t bits) { return static_cast<int>(field(bits, 6, 2)); }

std::array<std::vector<Operation>, opcodes> sort_by_opcode() {
    std::array<std::vector<Operation>, opcodes> sorted;
    for (const auto& table : {integer_operations(), memory_operations(), float_operations()}) {
        for (const Operation& operation : table) sorted.at(opcode_of(operation.match)).push_back(operation);
    }
    return sorted;
}

std::int32_t immediate_of(std::uint32_t bits, Operation::Immediate form) {
    using Form = Operation::Immediate;
    switch (form) {
        case Form::i: return sign_extend(field(bits, 31, 20), 12);
        case Form::s: return sign_extend(field(bits, 31, 25) << 5 | field(bits, 11, 7), 12);
        case Form::b:
            return sign_extend(field(bits, 31, 31) << 12 | field(bits, 7, 7) << 11 | field(bits, 30, 25) << 5 |
                                   field(bits, 11, 8) << 1,
                               13);
        case Form::u: return static_cast<std::int32_t>(bits & 0xFFFF'F000);
        case Form::j:
            return sign_extend(field(bits, 31, 31) << 20 | field(bits, 19, 12) << 12 | field(bits, 20, 20) << 11 |
                                   field(bits, 30, 21) << 1,
                               21);
        case Form::none: break;
    }
    return 0;
}

std::uint8_t register_of(char letter, std::uint32_t number) {
    return letter == 'x' ? number : letter == 'f' ? reg::f0 + number : 0;
}

}  // namespace

Instruction decode(std::uint32_t bits) {
    static const auto sorted = sort_by_opcode();
    const std::uint8_t length = is_compressed(bits) ? 2 : 4;
    const std::uint32_t written = is_compressed(bits) ? bits & 0xFFFF : bits;
    if (is_compressed(bits)) bits = expand(written);
    for (const Operation& operation : sorted.at(opcode_of(bits))) {
        if ((bits & operation.mask) != operation.match) continue;
        const char* letters = operation.registers;
        const std::uint8_t rd = register_of(letters[0], field(bits, 11, 7));
        return {.run = operation.run,
                .immediate = immediate_of(bits, operation.immediate),
                .rd = rd == reg::zero ? std::uint8_t{reg::sink} : rd,
                .rs1 = register_of(letters[1], field(bits, 19, 15)),
                .rs2 = register_of(letters[2], field(bits, 24, 20)),
                .rs3 = register_of(letters[3], field(bits, 31, 27)),
                .bits = bits,
                .funct3 = static_cast<std::uint8_t>(field(bits, 14, 12)),
                .length = length,
                .kind = operation.kind};
    }
    return {.run = stop_before, .bits = written, .length = length};
}

}  // namespace twinbed::mcu
