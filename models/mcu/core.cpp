#include "models/mcu/core.h"

#include <fmt/core.h>

#include "models/core/agenda.h"
#include "models/core/simulation.h"

namespace twinbed::mcu {
namespace {

// A proof takes single steps, so they get rarer and longer as the program goes on.
constexpr Cycle first_proof = 1 << 14;
constexpr Cycle longest_between_proofs = 1 << 26;
constexpr Cycle shortest_proof = 1 << 10;

}  // namespace

Core::Core(const Parts& parts, const Program& program, MemoryMap map, Environment& environment, Cycle origin)
    : parts_(parts),
      program_(program),
      map_(std::move(map)),
      environment_(environment),
      origin_(origin),
      blocks_(hart_, space_, program, parts.costs, std::ranges::max(map_.regions, {}, &Region::wait).wait),
      next_proof_(first_proof) {
    for (const Program::Segment& segment : program.segments) space_.load(segment.address, segment.bytes);
    hart_.pc = program.entry;
    hart_.space = &space_;
    hart_.readable = space_.readable();
    hart_.writable = space_.writable();
    set_watchpoints({});
    parts_.clint.reset(now());
    parts_.bus.begin({map_, space_, [this](std::string_view text) { environment_.print(*this, text); },
                      [this](const std::string& message) {
                          end({Ending::Why::failed, 0, message});
                      }});
}

void Core::set_watchpoints(std::vector<AddressSpace::Watch> watchpoints) {
    watchpoints_ = watchpoints;
    if (program_.tohost) watchpoints.push_back({{*program_.tohost, 4}, false, true});
    space_.set_watches(std::move(watchpoints));
}

void Core::end(Ending ending) {
    if (!ending_) ending_ = std::move(ending);
}

void Core::run(Cycle until) {
    // What the core does may give a device work, so the next event is looked up again after each stop.
    const auto event = [this] { return own_cycle(agenda.undisturbed_until()); };
    Cycle before = event();
    do {
        advance(before, until - origin_);
        before = event();
    } while (!ending_ && cycles_ < std::min(before, until - origin_));
    if (ending_) parts_.function.end(now());
}

/// No instruction may begin at `event` or later. The other limit is only roughly kept.
void Core::advance(Cycle event, Cycle roughly) {
    const Cycle interrupt = own_cycle(csrs_.interrupts_from());
    if (cycles_ >= interrupt) return take(csrs_.pending_interrupt());
    if (debugger_ && (stops_ || blocks_.is_breakpoint(hart_.pc))) {
        let_debugger_in(nullptr);
        if (ending_) return;
    }
    if (parts_.function.recorded()) show_function();
    if (cycles_ >= next_proof_) begin_proof();
    if (prover_) return step_and_prove();
    const Cycle room = std::min({event, interrupt, next_proof_}) - cycles_ - blocks_.overrun();
    if (room <= 0 || stops_ || is_resuming_ || simulation().exact) {
        blocks_.fetch();
        return step();
    }
    cycles_ += blocks_.run(parts_.function.recorded() ? 0 : std::min(room, roughly - cycles_));
    if (const Op* op = std::exchange(hart_.stopped_before, nullptr)) execute(*op);
}

/// Executes the instruction that has been fetched.
void Core::step() {
    cycles_ += blocks_.step();
    if (const Op* op = std::exchange(hart_.stopped_before, nullptr)) return execute(*op);
    is_resuming_ = false;
}

void Core::let_debugger_in(const AddressSpace::Watch* watch) {
    if (std::exchange(is_resuming_, true)) return;
    stops_ = false;
    prover_.reset();  // it may change anything
    last_pc_ = hart_.pc;
    debugger_->take_over(*this, watch);
}

void Core::show_function() {
    static const Program::Function unknown{0, 0, "(unknown)"};
    const Program::Function* found = program_.function_at(hart_.pc);
    const Program::Function* function = found ? found : &unknown;
    if (std::exchange(shown_, function) != function) parts_.function.begin(now(), function->name);
}

void Core::begin_proof() {
    const Cycle pause = std::min(3 * cycles_, longest_between_proofs);
    next_proof_ = cycles_ + pause;
    if (prover_ || parts_.bus.is_busy() || csrs_.interrupts_from() != Time::never()) return;
    prover_ = std::make_unique<LoopProver>(hart_, csrs_, space_, std::max(pause / shortest_proof, shortest_proof));
}

void Core::step_and_prove() {
    const Op op = blocks_.fetch();
    const std::uint32_t address = hart_.x(op.rs1) + op.immediate;
    const std::int64_t traps = traps_;
    if (op.kind == Kind::store || op.kind == Kind::atomic) prover_->remember(address, op.access_size());
    const bool is_clock = reads_a_clock(op, address);
    had_effect_ = false;
    step();
    if (!prover_) return;
    const bool may_change = had_effect_ || csrs_.interrupts_from() != Time::never();
    const auto verdict =
        may_change ? LoopProver::Verdict::given_up : prover_->add({op, op.pc, address, traps_ != traps, is_clock});
    if (verdict == LoopProver::Verdict::endless) end_in_loop(prover_->steps());
    if (verdict != LoopProver::Verdict::open) prover_.reset();
}

bool Core::reads_a_clock(const Op& op, std::uint32_t address) const {
    if (op.kind == Kind::load) return !space_.region_at(address) && parts_.bus.is_clint(address);
    if (op.kind != Kind::csr) return false;
    const auto number = static_cast<int>(op.bits >> 20);
    const bool timer_will_expire = parts_.clint.timer_due() != Time::never() && parts_.clint.timer_due() > now();
    // The flags of the FPU count too, since the prover does not follow what goes into them.
    return number >= csr::mcycle || number <= csr::fcsr || (number == csr::mip && timer_will_expire);
}

void Core::end_in_loop(const std::vector<LoopProver::Step>& steps) {
    if (std::ranges::any_of(steps, &LoopProver::Step::trapped) && exception_ && last_trap_) {
        std::string message = fmt::format("is in a trap loop, which began with {}, at {}", exception_->text(),
                                          program_.describe(exception_->pc));
        message += last_trap_->pc == exception_->pc
                       ? "; its handler comes back to that instruction"
                       : fmt::format("; its handler runs into {}, at {}", last_trap_->text(),
                                     program_.describe(last_trap_->pc));
        return get_stuck(Ending::Why::trap_loop, message);
    }
    const auto is_load = [](const LoopProver::Step& step) { return step.instruction.kind == Kind::load; };
    auto named = std::ranges::find_if(
        steps, [&](const LoopProver::Step& step) { return is_load(step) && !space_.region_at(step.address); });
    if (named == steps.end()) named = std::ranges::find_if(steps, is_load);
    std::string message =
        named == steps.end()
            ? "is in an endless loop at " + program_.describe(std::ranges::min(steps, {}, &LoopProver::Step::pc).pc)
            : fmt::format("polls {:#x} at {}, in a loop that nothing can end", named->address,
                          program_.describe(named->pc));
    if (in_handler_ && exception_)
        message += fmt::format(", after {}, at {}", exception_->text(), program_.describe(exception_->pc));
    get_stuck(Ending::Why::endless_loop, message);
}

/// A debugger may yet help it out.
void Core::get_stuck(Ending::Why why, const std::string& message) {
    if (!debugger_) return end({why, 0, message});
    debugger_->tell("The core " + message + ".\n");
    stop_at_next();
}

std::int64_t Core::heap_peak() const {
    if (!program_.heap_start) return 0;
    const std::uint32_t start = *program_.heap_start;
    const std::int64_t end = hart_.stack.lowest >= start ? hart_.stack.lowest : (4_GiB).value;
    return space_.written_up_to({start, end - start}) - start;
}

}  // namespace twinbed::mcu
