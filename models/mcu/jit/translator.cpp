#include "models/mcu/jit/translator.h"

namespace twinbed::mcu::jit {

std::span<const std::uint8_t> Translator::translate() {
    for (Op& op : block_) {
        op_ = &op;
        given_up_.reset();
        if (instruction()) continue;
        as_.jmp(give_up());
        break;
    }
    for (const auto& [label, emit] : asides_) {
        as_.bind(label);
        emit();
    }
    return as_.finish();
}

/// Returns false for one that only its handler can execute.
bool Translator::instruction() {
    if (op_->run == stop_before) return false;
    switch (op_->kind) {
        case Kind::plain: plain(); break;
        case Kind::multiply: multiply(); break;
        case Kind::divide: divide(); break;
        case Kind::floating:
        case Kind::floating_divide: return floating();
        case Kind::load: load(); break;
        case Kind::store: store(); break;
        case Kind::branch: branch(); break;
        case Kind::jump: jump(); break;
        default: leave_for(*op_, op_->pc);  // the Op that ends the block
    }
    return true;
}

/// Code that goes after the block, out of the usual way.
asmjit::Label Translator::aside(std::function<void()> emit) {
    return asides_.emplace_back(as_.newLabel(), std::move(emit)).first;
}

/// Where to jump so that the handlers go on with this instruction.
asmjit::Label Translator::give_up() {
    if (given_up_.isValid()) return given_up_;
    return given_up_ = aside([this, op = op_] {
               as_.mov(x86::rdx, op);
               as_.jmp(around_.way_out);
           });
}

/// Leaves the sign flag set if the budget is spent.
void Translator::count_exit(Op& op) {
    as_.mov(x86::rdx, &op.exits);
    as_.inc(x86::qword_ptr(x86::rdx));
    as_.add(meter, op.retired - op.cycles * one_cycle);
}

void Translator::go_out() {
    as_.xor_(x86::edx, x86::edx);
    as_.jmp(around_.way_out);
}

void Translator::leave_for(Op& op, std::uint32_t pc) {
    count_exit(op);
    const asmjit::Label unlinked = as_.newLabel();
    as_.long_().jns(unlinked);
    as_.bind(unlinked);
    jumps_.push_back({as_.offset(), pc});
    as_.mov(in_hart(offsetof(Hart, pc), 4), static_cast<std::int32_t>(pc));
    go_out();
}

void Translator::branch() {
    using enum x86::CondCode;
    const x86::CondCode even = op_->funct3 < 4 ? kEqual : op_->funct3 < 6 ? kSignedLT : kUnsignedLT;
    const x86::CondCode taken = op_->funct3 % 2 == 0 ? even : x86::negateCond(even);
    const auto leave = [this, op = op_] { leave_for(*op, op->pc + op->immediate); };
    compare(op_->rs1, x(op_->rs2));
    // The way that it has gone more often so far takes one jump less.
    std::int64_t passed = 0;
    for (const Op& later : std::span(op_ + 1, std::to_address(block_.end()))) passed += later.exits;
    if (op_->exits <= passed) {
        as_.j(taken, aside(leave));
        return;
    }
    const asmjit::Label not_taken = as_.newLabel();
    as_.short_().j(x86::negateCond(taken), not_taken);
    leave();
    as_.bind(not_taken);
}

void Translator::jump() {
    const asmjit::Imm link = static_cast<std::int32_t>(op_->pc + op_->length);
    if (op_->opcode() != opcode::jalr) {
        set_x(op_->rd, link);
        return leave_for(*op_, op_->pc + op_->immediate);
    }
    const asmjit::Label out = aside([this] {
        as_.mov(in_hart(offsetof(Hart, pc), 4), x86::eax);
        go_out();
    });
    copy(x86::eax, op_->rs1);
    if (op_->immediate != 0) as_.add(x86::eax, op_->immediate);
    as_.and_(x86::eax, ~1);
    set_x(op_->rd, link);
    count_exit(*op_);
    as_.js(out);
    // A target has 16 bytes, and there is one for every two of the guest's.
    static_assert(sizeof(Jit::Target) == 16);
    as_.lea(x86::edx, x86::ptr(0, x86::rax, 3));
    as_.and_(x86::edx, sizeof(Jit::Targets) - 1);
    as_.add(x86::rdx,
            x86::qword_ptr(aside([this] { as_.embedUInt64(reinterpret_cast<std::uintptr_t>(&around_.targets)); })));
    as_.cmp(x86::eax, x86::dword_ptr(x86::rdx, offsetof(Jit::Target, pc)));
    as_.jne(out);
    as_.jmp(x86::qword_ptr(x86::rdx, offsetof(Jit::Target, code)));
}

}  // namespace twinbed::mcu::jit
