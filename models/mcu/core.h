#pragma once

#include "models/core/track.h"
#include "models/mcu/blocks.h"
#include "models/mcu/bus.h"
#include "models/mcu/loop_prover.h"
#include "models/mcu/turn.h"

namespace twinbed::mcu {

class Core;

/// What a program has outside the MCU. Its functions run while no time passes.
class Environment {
public:
    virtual ~Environment() = default;

    /// Serves the semihosting call in a0 and a1. Returns whether it changed nothing but the console.
    virtual bool semihost(Core& core) = 0;

    /// The program has written to tohost.
    virtual void serve_tohost(Core& core) = 0;
    virtual void print(Core& core, std::string_view text) = 0;
};

/// Takes over whenever the core stops for it. No time passes until it returns, so debugging changes no count.
class Debugger {
public:
    virtual ~Debugger() = default;

    /// Before an instruction. `watch` is the watchpoint that this is about to touch, if any.
    virtual void take_over(Core& core, const AddressSpace::Watch* watch) = 0;

    /// Why the core is about to stop by itself.
    virtual void tell(const std::string& text) = 0;
};

/// One run of a program on an RV32IMAFDC core, from its reset.
class Core : Pinned {
public:
    /// The parts of the MCU that outlast the run.
    struct Parts {
        const Clock& clock;
        const Costs& costs;
        Clint& clint;
        Bus& bus;
        Track& function;
        int jit_after;
    };

    struct Ending {
        enum class Why { exited, failed, trap_loop, endless_loop, endless_sleep };

        Why why;
        int exit_code = 0;
        std::string message{};  ///< for one that cannot go on, it completes "<the MCU> ..."
    };

    /// The program and the environment must outlast it. It starts at the cycle `origin` of the clock.
    Core(const Parts& parts, const Program& program, MemoryMap map, Environment& environment, Cycle origin);

    /// Runs at least one instruction, and on until about the cycle `until` at most, or exactly until something else
    /// happens.
    void run(Cycle until);

    /// The cycle of the clock at which its next instruction begins.
    Cycle next_cycle() const { return origin_ + cycles_; }
    Time now() const { return parts_.clock.edge(next_cycle()); }
    Time elapsed() const { return parts_.clock.span(cycles_); }
    Cycle cycles() const { return cycles_; }
    Frequency frequency() const { return parts_.clock.frequency(); }
    std::int64_t retired() const { return hart_.retired; }
    std::int64_t traps() const { return traps_; }

    /// The instruction in progress is the last. Only the first call counts.
    void end(Ending ending);
    const std::optional<Ending>& ending() const { return ending_; }

    /// The last exception that was not raised inside a handler.
    const std::optional<Trap>& last_exception() const { return exception_; }

    /// Of the last instruction that reached a device or the environment.
    std::uint32_t last_pc() const { return last_pc_; }

    Hart& hart() { return hart_; }
    AddressSpace& space() { return space_; }
    const Program& program() const { return program_; }
    const Profile& profile() { return blocks_.profile(); }
    std::int64_t stack_peak() const { return hart_.stack.top - hart_.stack.lowest; }
    std::int64_t heap_peak() const;

    // For a debugger. With one, a program that can never go on stops for it, and does not end.
    void attach(Debugger* debugger) { debugger_ = debugger; }
    bool peek(std::uint32_t address, std::span<std::uint8_t> data) {
        return space_.read(address, data) || parts_.bus.peek(address, data);
    }
    void stop_at_next() { stops_ = true; }
    void set_breakpoints(std::set<std::uint32_t> addresses) { blocks_.set_breakpoints(std::move(addresses)); }
    void set_watchpoints(std::vector<AddressSpace::Watch> watchpoints);
    std::optional<std::uint32_t> read_csr(int number) const { return csrs_.read(number, {now(), cycles_}); }
    bool write_csr(int number, std::uint32_t value) {
        return read_csr(number) && csrs_.write(number, value, {now(), cycles_});
    }

private:
    // The course of a run, in core.cpp.
    Cycle own_cycle(Time time) const {
        return time == Time::never() ? no_cycle : parts_.clock.next_cycle(time) - origin_;
    }
    void advance(Cycle event, Cycle roughly);
    void take_steps(Cycle limit);
    bool step();
    void let_debugger_in(const AddressSpace::Watch* watch);
    void show_function();
    void take_interrupt();

    // Finding out that it will never end, in core_endless.cpp.
    bool expects_interrupt() const;
    void begin_proof();
    bool step_and_prove(const Op& op);
    void prove(const LoopProver::Step& step);
    bool reads_a_clock(const Op& op, std::uint32_t address) const;
    void end_in_loop(const std::vector<LoopProver::Step>& turn);
    void end_in_trap_loop();
    void watch_nested_exception(const Trap& trap);
    void get_stuck(Ending::Why why, const std::string& message);

    // Skipping the turns of a loop that waits, in core_waiting.cpp.
    void look_for_wait(Cycle limit);
    void note_poll();
    bool record(Turn& turn, Cycle& limit, const std::function<bool()>& is_done);
    bool admit(Turn& turn, Turn::Step& step, Cycle& limit);
    bool admit_access(Turn& turn, Turn::Step& step);
    bool admit_csr(Turn::Step& step, Cycle& limit) const;
    std::int64_t skip_alike(Turn& turn, Cycle limit);

    // The instructions that blocks leave to the core, in core_special.cpp.
    void execute(Op op);
    bool stops_for_watchpoint(const Op& op);
    int cost_of(const Op& op) const { return parts_.costs.of(op.kind) + blocks_.fetch_wait(op.pc); }
    void retire(const Op& op, Cycle wait = 0);
    void spend(std::uint32_t pc, Spent spent);
    void take(const Trap& trap);
    void refuse(const Op& op);
    void access(const Op& op);
    void access_atomically(const Op& op);
    void stored(std::uint32_t address, int size);
    void access_csr(const Op& op);
    void execute_system(const Op& op);
    bool is_semihosting(const Op& op) const;
    void sleep(const Op& op);

    Parts parts_;
    const Program& program_;
    MemoryMap map_;
    Environment& environment_;
    Cycle origin_;
    AddressSpace space_{map_.regions};
    Hart hart_;
    Csrs csrs_{hart_, parts_.clint};
    Blocks blocks_;

    Cycle cycles_ = 0;
    std::int64_t traps_ = 0;
    std::uint32_t last_pc_ = 0;
    std::optional<Ending> ending_;
    std::optional<Trap> exception_;
    Trap last_trap_{};
    std::int64_t nested_exceptions_ = 0;  // since the last mret
    bool in_handler_ = false;
    const Program::Function* shown_ = nullptr;

    Cycle next_proof_ = 1 << 14;
    Time proof_timer_;  // when the timer expires, if it had not as the proof began
    std::unique_ptr<LoopProver> prover_;
    bool had_effect_ = false;  // on something that the prover cannot see

    Cycle next_look_ = 0;  // for a loop that waits
    Cycle between_looks_ = 0;

    Debugger* debugger_ = nullptr;
    std::vector<AddressSpace::Watch> watchpoints_;
    bool stops_ = false;
    bool is_resuming_ = false;  // the debugger has seen this instruction
};

}  // namespace twinbed::mcu
