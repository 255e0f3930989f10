#include "models/mcu/jit/translator.h"

namespace twinbed::mcu::jit {

x86::Gp Translator::in_register(int number, const x86::Gp& spare) {
    if (x(number).isReg()) return x(number).as<x86::Gp>();
    copy(spare, number);
    return spare;
}

void Translator::copy(const x86::Gp& to, int number) {
    if (x(number) != to) as_.emit(Id::kIdMov, to, number == reg::zero ? asmjit::Operand(asmjit::Imm(0)) : x(number));
}

void Translator::compare(int first, const asmjit::Operand& second) {
    if (second == x(reg::zero)) {
        as_.emit(Id::kIdCmp, x(first), asmjit::Imm(0));
    } else {
        as_.emit(Id::kIdCmp, second.isMem() ? asmjit::Operand(in_register(first, x86::eax)) : x(first), second);
    }
}

asmjit::Operand Translator::second_operand() const {
    if (op_->opcode() == opcode::with_registers) return x(op_->rs2);
    return asmjit::Imm(op_->immediate);
}

void Translator::plain() {
    if (op_->rd == reg::sink) return;  // also a fence
    if (op_->opcode() == opcode::lui || op_->opcode() == opcode::auipc) {
        const std::uint32_t value = (op_->opcode() == opcode::auipc ? op_->pc : 0) + op_->immediate;
        set_result(asmjit::Imm(static_cast<std::int32_t>(value)));
        if (op_->rd == reg::sp)
            as_.mov(in_hart(offsetof(Hart, stack.forms_at), 4), static_cast<std::int32_t>(op_->pc + op_->length));
    } else if (op_->rd == reg::sp) {
        move_stack();
    } else if (op_->opcode() == opcode::with_immediate && op_->arithmetic() == Arithmetic::add &&
               op_->rs1 == reg::zero) {
        set_result(asmjit::Imm(op_->immediate));
    } else {
        set_result(compute(result_place()));
    }
}

/// Returns where the result is. That is `wanted` if it can be.
x86::Gp Translator::compute(const x86::Gp& wanted) {
    switch (op_->arithmetic()) {
        case Arithmetic::add: return add(wanted);
        case Arithmetic::subtract: return combine(Id::kIdSub, wanted);
        case Arithmetic::bit_xor: return combine(Id::kIdXor, wanted);
        case Arithmetic::bit_or: return combine(Id::kIdOr, wanted);
        case Arithmetic::bit_and: return combine(Id::kIdAnd, wanted);
        case Arithmetic::less: return set_if(Id::kIdSetl, wanted);
        case Arithmetic::below: return set_if(Id::kIdSetb, wanted);
        case Arithmetic::shift_left: return shift(Id::kIdShl, Id::kIdShlx, wanted);
        case Arithmetic::shift_right: return shift(Id::kIdShr, Id::kIdShrx, wanted);
        default: return shift(Id::kIdSar, Id::kIdSarx, wanted);
    }
}

x86::Gp Translator::combine(Id id, const x86::Gp& wanted) {
    const asmjit::Operand second = second_operand();
    if (second == wanted && id != Id::kIdSub) {
        as_.emit(id, wanted, x(op_->rs1));
        return wanted;
    }
    x86::Gp result = second == wanted ? x86::Gp(x86::eax) : wanted;
    copy(result, op_->rs1);
    as_.emit(id, result, second);
    return result;
}

x86::Gp Translator::add(const x86::Gp& wanted) {
    const asmjit::Operand first = x(op_->rs1);
    const asmjit::Operand second = second_operand();
    if (op_->rs1 == reg::zero && !second.isImm()) return in_register(op_->rs2, wanted);
    if (second.isImm() && op_->immediate == 0) return in_register(op_->rs1, wanted);
    if (first.isMem() || second.isMem() || first == wanted) return combine(Id::kIdAdd, wanted);
    const x86::Gp base = first.as<x86::Gp>().r64();
    as_.lea(wanted, second.isImm() ? x86::ptr(base, op_->immediate) : x86::ptr(base, second.as<x86::Gp>().r64()));
    return wanted;
}

x86::Gp Translator::shift(Id by_number, Id by_register, const x86::Gp& wanted) {
    if (op_->opcode() == opcode::with_registers) {
        as_.emit(by_register, wanted, x(op_->rs1), in_register(op_->rs2, x86::edx));
    } else {
        copy(wanted, op_->rs1);
        as_.emit(by_number, wanted, asmjit::Imm(op_->immediate % 32));
    }
    return wanted;
}

x86::Gp Translator::set_if(Id id, const x86::Gp& wanted) {
    compare(op_->rs1, second_operand());
    as_.emit(id, x86::al);
    as_.movzx(wanted, x86::al);
    return wanted;
}

/// The stack's gauge has something to do only before it has a top, and when sp passes its lowest mark.
void Translator::move_stack() {
    const x86::Mem lowest = in_hart(offsetof(Hart, stack.lowest), 4);
    if (around_.hart.stack.top == 0) {
        as_.cmp(in_hart(offsetof(Hart, stack.top), 4), 0);
        as_.je(give_up());
    }
    const x86::Gp result = compute(x86::eax);
    const asmjit::Label done = as_.newLabel();
    as_.cmp(result, lowest);
    as_.jb(aside([this, lowest, done, passes = give_up()] {
        as_.cmp(in_register(reg::sp, x86::edx), lowest);
        as_.jae(passes);
        as_.jmp(done);
    }));
    as_.bind(done);
    set_result(result);
}

void Translator::multiply() {
    enum { low, both_signed, first_signed, none_signed };
    if (op_->funct3 == low) return set_result(combine(Id::kIdImul, result_place()));
    op_->funct3 == none_signed ? copy(x86::eax, op_->rs1) : void(as_.emit(Id::kIdMovsxd, x86::rax, x(op_->rs1)));
    op_->funct3 == both_signed ? void(as_.emit(Id::kIdMovsxd, x86::rdx, x(op_->rs2))) : copy(x86::edx, op_->rs2);
    as_.imul(x86::rax, x86::rdx);
    as_.shr(x86::rax, 32);
    set_result(x86::eax);
}

void Translator::divide() {
    const bool is_signed = op_->funct3 % 2 == 0;
    const bool wants_remainder = op_->funct3 >= 6;
    // The host traps on 0, and on -1 under the least number.
    copy(x86::eax, op_->rs2);
    if (is_signed) as_.inc(x86::eax);
    as_.cmp(x86::eax, is_signed ? 1 : 0);
    as_.jbe(give_up());
    copy(x86::eax, op_->rs1);
    is_signed ? as_.cdq() : as_.xor_(x86::edx, x86::edx);
    as_.emit(is_signed ? Id::kIdIdiv : Id::kIdDiv, x(op_->rs2));
    set_result(wants_remainder ? x86::edx : x86::eax);
}

}  // namespace twinbed::mcu::jit
