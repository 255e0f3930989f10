#include <fmt/core.h>

#include "models/mcu/core.h"

namespace twinbed::mcu {
namespace {

// A proof takes single steps, so they get rarer and longer as the program goes on.
constexpr Cycle longest_between_proofs = 1 << 26;
constexpr Cycle shortest_proof = 1 << 10;

using Step = LoopProver::Step;

/// Whether a turn has traps, and none of their handlers returns to another instruction than the one that trapped.
bool is_trap_loop(const std::vector<Step>& turn) {
    const auto traps_at = [&](std::uint32_t pc) {
        return std::ranges::any_of(turn, [&](const Step& step) { return step.trapped && step.pc == pc; });
    };
    for (std::size_t index = 0; index < turn.size(); ++index) {
        if (turn[index].instruction.bits == system_bits::mret && !traps_at(turn[(index + 1) % turn.size()].pc))
            return false;
    }
    return std::ranges::any_of(turn, &Step::trapped);
}

}  // namespace

/// An interrupt that is pending already is part of the loop, like any trap.
bool Core::expects_interrupt() const {
    return csrs_.interrupts_from() != Time::never() && csrs_.interrupts_from() > now();
}

void Core::begin_proof() {
    const Cycle pause = std::min(3 * cycles_, longest_between_proofs);
    next_proof_ = cycles_ + pause;
    if (prover_ || parts_.bus.may_change()) return;
    proof_timer_ = parts_.clint.timer_due() > now() ? parts_.clint.timer_due() : Time::never();
    if (!expects_interrupt())
        prover_ = std::make_unique<LoopProver>(hart_, csrs_, space_, std::max(pause / shortest_proof, shortest_proof));
}

bool Core::step_and_prove(const Op& op) {
    const std::uint32_t address = hart_.x(op.rs1) + op.immediate;
    const std::int64_t traps = traps_;
    if (op.kind == Kind::store || op.kind == Kind::atomic) prover_->remember(address, op.access_size());
    const bool is_clock = reads_a_clock(op, address);
    had_effect_ = false;
    const bool is_plain = step();
    if (had_effect_ || expects_interrupt() || now() >= proof_timer_) prover_.reset();
    if (prover_) prove({op, op.pc, address, traps_ != traps, is_clock});
    return is_plain;
}

void Core::prove(const Step& step) {
    const LoopProver::Verdict verdict = prover_->add(step);
    if (verdict == LoopProver::Verdict::endless) end_in_loop(prover_->steps());
    if (verdict != LoopProver::Verdict::open) prover_.reset();
}

bool Core::reads_a_clock(const Op& op, std::uint32_t address) const {
    if (op.kind == Kind::load) return !space_.region_at(address) && parts_.bus.is_clint(address);
    if (op.kind != Kind::csr) return false;
    const auto number = static_cast<int>(op.bits >> 20);
    // The flags of the FPU count too, since the prover does not follow what goes into them.
    return number >= csr::mcycle || number <= csr::fcsr || (number == csr::mip && proof_timer_ != Time::never());
}

void Core::end_in_loop(const std::vector<Step>& turn) {
    if (is_trap_loop(turn)) return end_in_trap_loop();
    const auto is_load = [](const Step& step) { return step.instruction.kind == Kind::load; };
    auto named =
        std::ranges::find_if(turn, [&](const Step& step) { return is_load(step) && !space_.region_at(step.address); });
    if (named == turn.end()) named = std::ranges::find_if(turn, is_load);
    std::string message =
        named == turn.end() ? "is in an endless loop at " + program_.describe(std::ranges::min(turn, {}, &Step::pc).pc)
                            : fmt::format("polls {:#x} at {}, in a loop that nothing can end", named->address,
                                          program_.describe(named->pc));
    if (in_handler_ && exception_)
        message += fmt::format(", after {}, at {}", exception_->text(), program_.describe(exception_->pc));
    get_stuck(Ending::Why::endless_loop, message);
}

void Core::end_in_trap_loop() {
    const Trap first = last_trap_.is_exception() ? exception_.value_or(last_trap_) : last_trap_;
    std::string handler = fmt::format("runs into {}, at {}", last_trap_.text(), program_.describe(last_trap_.pc));
    if (last_trap_.pc == first.pc)
        handler = first.is_exception() ? "comes back to that instruction" : "does not clear it";
    get_stuck(Ending::Why::trap_loop, fmt::format("is in a trap loop, which began with {}, at {}; its handler {}",
                                                  first.text(), program_.describe(first.pc), handler));
}

/// A handler that pushes a frame and then faults is never in the same state twice, so no proof finds it. It is taken
/// for endless once it has faulted very often in a row, before anything that could have led it another way.
void Core::watch_nested_exception(const Trap& trap) {
    constexpr int very_often = 4096;
    constexpr int longest_prologue = 256;
    if (++nested_exceptions_ % very_often != 0) return;
    std::uint32_t pc = hart_.pc;
    for (int steps = 0; steps < longest_prologue && pc != trap.pc; ++steps) {
        const Op op = blocks_.decode_at(pc);
        const bool is_direct_jump = op.kind == Kind::jump && op.rs1 == reg::zero;
        if (op.kind == Kind::branch || op.kind == Kind::system || (op.kind == Kind::jump && !is_direct_jump)) return;
        pc += is_direct_jump ? op.immediate : op.length;
    }
    if (pc == trap.pc) end_in_trap_loop();
}

/// A debugger may yet help it out.
void Core::get_stuck(Ending::Why why, const std::string& message) {
    if (!debugger_) return end({why, 0, message});
    debugger_->tell("The core " + message + ".\n");
    stop_at_next();
}

}  // namespace twinbed::mcu
