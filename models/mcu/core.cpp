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
    do {
        advance(before, until - origin_);
        before = event();
    } while (!ending_ && cycles_ < std::min(before, until - origin_));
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
    if (prover_) return step_and_prove();
    const Cycle limit = std::min({event, interrupt, next_proof_});
    const Cycle room = limit - cycles_ - blocks_.overrun();
    if (room <= 0 || stops_ || is_resuming_ || simulation().exact) {
        blocks_.fetch();
        return step();
    }
    if (cycles_ >= next_look_) return look_for_wait(limit);
    cycles_ += blocks_.run(parts_.function.recorded() ? 0 : std::min({room, roughly - cycles_, next_look_ - cycles_}));
    if (const Op* op = std::exchange(hart_.stopped_before, nullptr)) execute(*op);
}

void Core::take_interrupt() {
    const Trap trap = csrs_.pending_interrupt();
    take(trap);
    if (prover_) prove({.instruction = {.length = 0}, .pc = trap.pc, .trapped = true});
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

std::int64_t Core::heap_peak() const {
    if (!program_.heap_start) return 0;
    const std::uint32_t start = *program_.heap_start;
    const std::int64_t end = hart_.stack.lowest >= start ? hart_.stack.lowest : (4_GiB).value;
    return space_.written_up_to({start, end - start}) - start;
}

}  // namespace twinbed::mcu
