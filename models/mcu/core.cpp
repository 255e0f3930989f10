#include "models/mcu/core.h"

#include "models/core/agenda.h"
#include "models/core/simulation.h"

namespace twinbed::mcu {

Core::Core(const Parts& parts, const Program& program, MemoryMap map, Environment& environment, Cycle origin)
    : parts_(parts),
      program_(program),
      map_(std::move(map)),
      environment_(environment),
      origin_(origin),
      blocks_(hart_, space_, program, parts.costs, std::ranges::max(map_.regions, {}, &Region::wait).wait,
              parts.jit_after) {
    for (const Program::Segment& segment : program.segments) space_.load(segment.address, segment.bytes);
    hart_.pc = program.entry;
    hart_.space = &space_;
    hart_.grants = &space_.grants();
    hart_.memory = space_.origin();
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

/// A timer compiles all that it calls into itself, which where the sources are joined would be the whole core.
[[gnu::noinline]] void Core::run(Cycle until) {
    // What the core does may give a device work, so the next event is looked up again after each stop.
    const auto event = [this] { return own_cycle(agenda.undisturbed_until()); };
    Cycle before = event();
    int stops_left = 2048;  // they take the host long, and the run has to stay responsive
    do {
        advance(before, until - origin_);
        before = event();
    } while (!ending_ && --stops_left > 0 && cycles_ < std::min(before, until - origin_));
    if (ending_) parts_.function.end(now());
}

/// No instruction may begin at `event` or later. The other limit is only roughly kept.
void Core::advance(Cycle event, Cycle roughly) {
    const Cycle interrupt = own_cycle(csrs_.interrupts_from());
    if (cycles_ >= interrupt) return take_interrupt();
    if (debugger_ && (stops_ || blocks_.is_breakpoint(hart_.pc))) {
        let_debugger_in(nullptr);
        if (ending_) return;
    }
    if (parts_.function.recorded()) show_function();
    if (cycles_ >= next_proof_) begin_proof();
    const Cycle limit = std::min({event, interrupt, next_proof_});
    const Cycle room = limit - cycles_ - blocks_.overrun();
    if (stops_ || is_resuming_) return take_steps(cycles_);
    if (prover_ || room <= 0 || simulation().exact) return take_steps(limit);
    if (cycles_ >= next_look_) return look_for_wait(limit);
    cycles_ += blocks_.run(parts_.function.recorded() ? 0 : std::min({room, roughly - cycles_, next_look_ - cycles_}));
    if (const Op* op = std::exchange(hart_.stopped_before, nullptr)) execute(*op);
}

void Core::take_interrupt() {
    const Trap trap = csrs_.pending_interrupt();
    take(trap);
    if (prover_) prove({.instruction = {.length = 0}, .pc = trap.pc, .trapped = true});
}

/// Takes one, and goes on while that is all that advance() would do.
void Core::take_steps(Cycle limit) {
    const bool may_go_on = !debugger_ && !parts_.function.recorded() && !simulation().exact;
    const bool proves = prover_ != nullptr;
    bool was_plain = true;
    do {
        const Op& op = blocks_.fetch();
        was_plain = proves ? step_and_prove(op) : step();
    } while (was_plain && may_go_on && cycles_ < limit && proves == (prover_ != nullptr));
}

/// Executes the instruction that has been fetched. Returns whether its handler was enough.
bool Core::step() {
    cycles_ += blocks_.step();
    const Op* op = std::exchange(hart_.stopped_before, nullptr);
    if (op) {
        execute(*op);
    } else {
        is_resuming_ = false;
    }
    return !op;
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

std::int64_t Core::heap_peak() const {
    if (!program_.heap_start) return 0;
    const std::uint32_t start = *program_.heap_start;
    const std::int64_t end = hart_.stack.lowest >= start ? hart_.stack.lowest : (4_GiB).value;
    return space_.written_up_to({start, end - start}) - start;
}

}  // namespace twinbed::mcu
