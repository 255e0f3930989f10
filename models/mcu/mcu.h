#pragma once

#include "models/core/simulation.h"
#include "models/core/stream.h"
#include "models/mcu/core.h"

namespace twinbed::mcu {

/// A microcontroller: an RV32IMAFDC core in machine mode, a ROM, a RAM, a CLINT, and a bus for peripherals.
/// Not modelled: a pipeline, caches, contention on the bus, other privilege modes, external interrupts.
class Mcu final : public Model {
public:
    explicit Mcu(const sc_core::sc_module_name& name);

    /// The map that its parameters give. `fallback` is the layout where they leave that open. Throws InputError.
    MemoryMap map(const Layout& fallback) const;

    /// Resets everything, loads a program, and starts it at the next edge of the clock.
    Core& boot(Time now, const Program& program, const MemoryMap& map, Environment& environment);

    /// Whether a program has been started, and has not exited or failed.
    bool is_taken() const { return core_ && !has_ended_; }

    /// A step still needs the core that it booted, which the next boot would replace.
    bool is_held = false;

    /// Raised when that becomes false. A program that can never go on leaves the run to stall.
    const Wake& ended() const { return ended_; }

    Frequency frequency() const { return *frequency_; }
    const Bus& bus() const { return bus_; }

    /// Runs now and then while a program does.
    std::function<void()> heartbeat;

private:
    void run(Cycle now);
    void settle(const Core::Ending& ending);
    std::string waiting_for() const override { return stuck_; }
    Param<std::string> place(const char* name, const char* doc) { return {this, name, "auto", doc}; }
    static std::int64_t number(const Param<std::string>& setting, std::int64_t fallback);
    void refuse_overlaps(const MemoryMap& map) const;

    Param<Frequency> frequency_{this,          "clock", 32_MHz, "Its clock", between(Frequency{1000}, 10'000_MHz),
                                Origin::source};
    Param<std::string> layout_{this, "layout", "auto",
                               "The memory map: that of ETISS in either year, or RAM at 0x80000000. By default the "
                               "firmware's entry point decides",
                               one_of({"auto", "2024", "2026", "virt"})};
    Param<std::string> rom_start_ = place("rom_start", "The address of the ROM, in place of the layout's");
    Param<std::string> rom_size_ = place("rom_size", "Its size, likewise");
    Param<std::string> ram_start_ = place("ram_start", "The address of the RAM");
    Param<std::string> ram_size_ = place("ram_size", "Its size");
    Param<std::string> clint_start_ = place("clint_start", "The address of the CLINT");
    Param<Cycles> rom_wait_{this,
                            "rom_wait",
                            0_cycles,
                            "Wait states of each fetch and load from the ROM",
                            between(0_cycles, Costs::most),
                            Origin::source};
    Param<Cycles> ram_wait_{
        this,          "ram_wait", 0_cycles, "The same for the RAM, and its stores", between(0_cycles, Costs::most),
        Origin::source};
    Costs costs_{this};
    Param<int> jit_after_{
        this, "jit_after", 200,
        "At which run a block of instructions is compiled to the host's code; 0 never does. It changes no result",
        between(0, 1'000'000)};
    Counter cycles_{this, "cycles", "Cycles of its programs"};
    Counter instructions_{this, "instructions", "Instructions retired"};
    Counter traps_{this, "traps", "Exceptions and interrupts taken"};
    Finding trap_loop_{this, "trap-loop", "The core takes the same trap for ever"};
    Finding endless_{this, "endless-loop", "The core polls, spins or sleeps, and nothing can end that"};
    Finding left_busy_{this, "exit-while-busy", "The program exited before an accelerator had finished"};
    Track function_{this, "function", "The function that the core is in"};

    Clock clock_{*frequency_};
    Clint clint_{this};
    Bus bus_{this, clock_, clint_};
    std::unique_ptr<Core> core_;
    bool has_ended_ = false;
    std::string stuck_;
    Wake ended_{1_us};
    Timer timer_{this, clock_, calls<&Mcu::run>};
};

}  // namespace twinbed::mcu
