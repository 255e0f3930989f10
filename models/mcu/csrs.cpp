#include "models/mcu/csrs.h"

#include <utility>

#include <fmt/core.h>

namespace twinbed::mcu {
namespace {

constexpr std::uint32_t rv32imafdc = 0x4000'112D;
constexpr std::uint32_t software_bit = 1U << 3;
constexpr std::uint32_t timer_bit = 1U << 7;
constexpr std::uint32_t external_bit = 1U << 11;
constexpr int first_pmpcfg = 0x3A0;
constexpr int first_pmpaddr = 0x3B0;

bool is_among(int number, int first, int count) { return number >= first && number < first + count; }

bool is_always_zero(int number) {
    constexpr int mstatush = 0x310;
    constexpr int mcountinhibit = 0x320;
    constexpr int first_event = 0x323;
    constexpr int first_event_counter = 0xB03;
    constexpr int first_trigger_register = 0x7A0;
    constexpr int first_identifier = 0xF11;
    return number == mstatush || number == mcountinhibit || is_among(number, first_event, 29) ||
           is_among(number & ~csr::upper_half, first_event_counter, 29) ||
           is_among(number, first_trigger_register, 4) || is_among(number, first_identifier, 5);
}

}  // namespace

std::string Trap::text() const {
    switch (cause) {
        case Cause::fetch_fault: return fmt::format("a fetch from {:#x}, where there is no memory", value);
        case Cause::illegal_instruction: return fmt::format("the illegal instruction {:#x}", value);
        case Cause::breakpoint: return "an ebreak";
        case Cause::load_misaligned:
        case Cause::store_misaligned: return fmt::format("an atomic access to the misaligned address {:#x}", value);
        case Cause::load_fault: return fmt::format("a load from {:#x} that nothing accepts", value);
        case Cause::store_fault: return fmt::format("a store to {:#x} that nothing accepts", value);
        case Cause::ecall: return "an ecall";
        default: return "an interrupt";
    }
}

std::uint32_t Csrs::status() const {
    constexpr std::uint32_t from_machine_mode = 3U << 11;
    return (state.enabled ? 1U << 3 : 0) | (state.were_enabled ? 1U << 7 : 0) | from_machine_mode |
           static_cast<std::uint32_t>(hart_.floats) << 13 | (hart_.floats == Hart::Floats::dirty ? 1U << 31 : 0);
}

std::optional<std::uint64_t> Csrs::counter(int number, const Moment& now) const {
    switch (number & ~csr::upper_half) {
        case csr::mcycle:
        case csr::cycle: return now.cycle + cycle_offset_;
        case csr::minstret:
        case csr::instret: return hart_.retired + retired_offset_;
        case csr::time: return clint_.mtime(now.time);
        default: return std::nullopt;
    }
}

std::optional<std::uint32_t> Csrs::read(int number, const Moment& now) const {
    if (number <= csr::fcsr && hart_.floats == Hart::Floats::off) return std::nullopt;
    switch (number) {
        case csr::fflags: return hart_.fflags;
        case csr::frm: return hart_.frm;
        case csr::fcsr: return hart_.frm << 5 | hart_.fflags;
        case csr::mstatus: return status();
        case csr::misa: return rv32imafdc;
        case csr::mie: return state.mie;
        case csr::mtvec: return state.mtvec;
        case csr::mscratch: return state.mscratch;
        case csr::mepc: return state.mepc;
        case csr::mcause: return state.mcause;
        case csr::mtval: return state.mtval;
        case csr::mip:
            return (clint_.software_is_pending() ? software_bit : 0) | (now.time >= clint_.timer_due() ? timer_bit : 0);
        default: break;
    }
    if (const auto count = counter(number, now)) return *count >> ((number & csr::upper_half) != 0 ? 32 : 0);
    if (is_among(number, first_pmpcfg, 4)) return state.pmpcfg.at(number - first_pmpcfg);
    if (is_among(number, first_pmpaddr, 16)) return state.pmpaddr.at(number - first_pmpaddr);
    return is_always_zero(number) ? std::optional(0U) : std::nullopt;
}

bool Csrs::write(int number, std::uint32_t value, const Moment& now) {
    if (number >= csr::cycle) return false;
    if (number <= csr::fcsr) hart_.use_floats();
    switch (number) {
        case csr::fflags: hart_.fflags = field(value, 4, 0); break;
        case csr::frm: hart_.frm = field(value, 2, 0); break;
        case csr::fcsr:
            hart_.fflags = field(value, 4, 0);
            hart_.frm = field(value, 7, 5);
            break;
        case csr::mstatus:
            state.enabled = field(value, 3, 3) != 0;
            state.were_enabled = field(value, 7, 7) != 0;
            hart_.floats = static_cast<Hart::Floats>(field(value, 14, 13));
            break;
        case csr::mie: state.mie = value & (software_bit | timer_bit | external_bit); break;
        case csr::mtvec: state.mtvec = value & ~2U; break;
        case csr::mscratch: state.mscratch = value; break;
        case csr::mepc: state.mepc = value & ~1U; break;
        case csr::mcause: state.mcause = value; break;
        case csr::mtval: state.mtval = value; break;
        default: write_counter(number, value, now);
    }
    if (is_among(number, first_pmpcfg, 4)) state.pmpcfg.at(number - first_pmpcfg) = value & 0x1F1F'1F1F;
    if (is_among(number, first_pmpaddr, 16)) state.pmpaddr.at(number - first_pmpaddr) = value;
    hart_.update_quick_floats();
    return true;
}

/// The next instruction reads what was written: the writing one is not counted.
void Csrs::write_counter(int number, std::uint32_t value, const Moment& now) {
    const std::optional<std::uint64_t> before = counter(number, now);
    if (!before) return;
    const std::uint64_t wanted = (number & csr::upper_half) != 0 ? std::uint64_t{value} << 32 | (*before & 0xFFFF'FFFF)
                                                                 : *before >> 32 << 32 | value;
    if ((number & ~csr::upper_half) == csr::mcycle) {
        cycle_offset_ += wanted - *before - now.length;
    } else {
        retired_offset_ += wanted - *before - (now.length > 0 ? 1 : 0);
    }
}

Time Csrs::wakes_from() const {
    if ((state.mie & software_bit) != 0 && clint_.software_is_pending()) return {};
    return (state.mie & timer_bit) != 0 ? clint_.timer_due() : Time::never();
}

Trap Csrs::pending_interrupt() const {
    const bool is_software = (state.mie & software_bit) != 0 && clint_.software_is_pending();
    return {is_software ? Cause::software_interrupt : Cause::timer_interrupt, hart_.pc, 0};
}

void Csrs::enter(const Trap& trap) {
    state.mepc = trap.pc;
    state.mcause = static_cast<std::uint32_t>(trap.cause);
    state.mtval = trap.value;
    state.were_enabled = std::exchange(state.enabled, false);
    const bool is_vectored = (state.mtvec & 1) != 0 && state.mcause >> 31 != 0;
    hart_.pc = (state.mtvec & ~3U) + (is_vectored ? 4 * state.mcause : 0);
}

void Csrs::leave() {
    state.enabled = std::exchange(state.were_enabled, true);
    state.reservation.reset();
    hart_.pc = state.mepc;
}

}  // namespace twinbed::mcu
