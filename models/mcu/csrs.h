#pragma once

#include <optional>

#include "models/mcu/clint.h"
#include "models/mcu/isa/hart.h"

namespace twinbed::mcu {

/// As mcause has them.
enum class Cause : std::uint32_t {
    fetch_fault = 1,
    illegal_instruction = 2,
    breakpoint = 3,
    load_misaligned = 4,
    load_fault = 5,
    store_misaligned = 6,
    store_fault = 7,
    ecall = 11,
    software_interrupt = 0x8000'0003,
    timer_interrupt = 0x8000'0007,
};

struct Trap {
    Cause cause;
    std::uint32_t pc;
    std::uint32_t value;  ///< for mtval

    bool is_exception() const { return cause < Cause::software_interrupt; }

    /// Such as "a load from 0x10, where nothing answers".
    std::string text() const;
};

namespace csr {
enum : int {
    fflags = 0x001,
    frm = 0x002,
    fcsr = 0x003,
    mstatus = 0x300,
    misa = 0x301,
    mie = 0x304,
    mtvec = 0x305,
    mscratch = 0x340,
    mepc = 0x341,
    mcause = 0x342,
    mtval = 0x343,
    mip = 0x344,
    mcycle = 0xB00,
    minstret = 0xB02,
    cycle = 0xC00,
    time = 0xC01,
    instret = 0xC02,
    upper_half = 0x080,  // added to the number of a counter
};
}

/// The control and status registers of a core that has only machine mode, and the entry to and return from traps.
/// The PMP has registers but no lock bits, so it never restricts this mode. There are no triggers or event counters.
class Csrs : Pinned {
public:
    /// When an instruction begins, and how many cycles it takes.
    struct Moment {
        Time time;
        Cycle cycle;
        int length = 0;
    };

    /// All that they hold, apart from the counters and the hart's own.
    struct State {
        bool enabled = false;  // mstatus.MIE
        bool were_enabled = false;
        std::uint32_t mie = 0;
        std::uint32_t mtvec = 0;
        std::uint32_t mscratch = 0;
        std::uint32_t mepc = 0;
        std::uint32_t mcause = 0;
        std::uint32_t mtval = 0;
        std::array<std::uint32_t, 4> pmpcfg{};
        std::array<std::uint32_t, 16> pmpaddr{};
        std::optional<std::uint32_t> reservation;

        bool operator==(const State&) const = default;
    };

    Csrs(Hart& hart, const Clint& clint) : hart_(hart), clint_(clint) {}

    /// Empty if there is no such register.
    std::optional<std::uint32_t> read(int number, const Moment& now) const;

    /// Of one that can be read. Returns false if it is read-only.
    bool write(int number, std::uint32_t value, const Moment& now);

    /// From when on an interrupt is pending that mie lets through, whatever mstatus says. It may be never.
    Time wakes_from() const;

    /// The same, if the core will take it.
    Time interrupts_from() const { return state.enabled ? wakes_from() : Time::never(); }

    Trap pending_interrupt() const;
    void enter(const Trap& trap);
    void leave();

    State state;

private:
    std::optional<std::uint64_t> counter(int number, const Moment& now) const;
    void write_counter(int number, std::uint32_t value, const Moment& now);
    std::uint32_t status() const;

    Hart& hart_;
    const Clint& clint_;
    std::uint64_t cycle_offset_ = 0;
    std::uint64_t retired_offset_ = 0;
};

}  // namespace twinbed::mcu
