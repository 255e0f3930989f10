#include "models/mcu/jit/translator.h"

namespace twinbed::mcu::jit {

std::span<const std::uint8_t> Translator::translate() {
    const auto last = std::find_if(block_.begin(), block_.end() - 1, [&](const Op& op) { return is_mostly_taken(op); });
    usual_way_ = {block_.begin(), last + 1};
    if ((last->kind == Kind::branch || last->opcode() == opcode::jal) &&
        last->pc + last->immediate == block_.front().pc) {
        seat_for_loop();
        as_.align(asmjit::AlignMode::kCode, 16);
        as_.bind(loop_ = as_.newLabel());
    }
    for (Op& op : block_) {
        op_ = &op;
        given_up_.reset();
        seat_operands();
        if (instruction()) continue;
        as_.jmp(give_up());
        break;
    }
    for (const auto& [label, seats, emit] : asides_) {
        as_.bind(label);
        seats_ = seats;
        emit();
    }
    return as_.finish();
}

/// By what the handlers have counted so far.
bool Translator::is_mostly_taken(const Op& op) const {
    if (op.kind != Kind::branch) return false;
    std::int64_t passed = 0;
    for (const Op& later : block_.subspan(&op - block_.data() + 1)) passed += later.exits;
    const bool is_loop = op.pc + op.immediate == block_.front().pc;
    return is_loop ? 2 * op.exits >= passed : op.exits > passed;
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

asmjit::Label Translator::aside(std::function<void()> emit) {
    return asides_.emplace_back(Aside{as_.newLabel(), seats_, std::move(emit)}).label;
}

/// Where to jump so that the handlers go on with this instruction.
asmjit::Label Translator::give_up() {
    if (given_up_.isValid()) return given_up_;
    return given_up_ = aside([this, op = op_] {
               change_seats(usual_seats());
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
    const bool loops = loop_.isValid() && &op == &usual_way_.back();
    change_seats(loops ? goal_ : usual_seats());
    count_exit(op);
    if (loops) {
        as_.jns(loop_);
        change_seats(usual_seats());
    } else {
        const asmjit::Label unlinked = as_.newLabel();
        as_.long_().jns(unlinked);
        as_.bind(unlinked);
        jumps_.push_back({as_.offset(), pc});
    }
    as_.mov(in_hart(offsetof(Hart, pc), 4), static_cast<std::int32_t>(pc));
    go_out();
}

void Translator::branch() {
    using enum x86::CondCode;
    const x86::CondCode even = op_->funct3 < 4 ? kEqual : op_->funct3 < 6 ? kSignedLT : kUnsignedLT;
    const x86::CondCode taken = op_->funct3 % 2 == 0 ? even : x86::negateCond(even);
    const auto leave = [this, op = op_] { leave_for(*op, op->pc + op->immediate); };
    compare(op_->rs1, x(op_->rs2));
    if (!is_mostly_taken(*op_)) {
        as_.j(taken, aside(leave));
        return;
    }
    const asmjit::Label not_taken = as_.newLabel();
    const Seats seats = seats_;
    as_.j(x86::negateCond(taken), not_taken);
    leave();
    seats_ = seats;
    as_.bind(not_taken);
}

void Translator::jump() {
    const asmjit::Imm link = static_cast<std::int32_t>(op_->pc + op_->length);
    if (op_->opcode() != opcode::jalr) {
        set_result(link);
        return leave_for(*op_, op_->pc + op_->immediate);
    }
    copy(x86::eax, op_->rs1);
    if (op_->immediate != 0) as_.add(x86::eax, op_->immediate);
    as_.and_(x86::eax, ~1);
    set_result(link);
    change_seats(usual_seats());
    count_exit(*op_);
    const asmjit::Label out = aside([this] {
        as_.mov(in_hart(offsetof(Hart, pc), 4), x86::eax);
        go_out();
    });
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
