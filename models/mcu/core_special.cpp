#include <fmt/core.h>

#include "models/core/bytes.h"
#include "models/mcu/core.h"

namespace twinbed::mcu {
namespace {

std::uint32_t combine(Atomic how, std::uint32_t old, std::uint32_t value) {
    const bool is_less = static_cast<std::int32_t>(old) < static_cast<std::int32_t>(value);
    switch (how) {
        case Atomic::add: return old + value;
        case Atomic::bit_xor: return old ^ value;
        case Atomic::bit_or: return old | value;
        case Atomic::bit_and: return old & value;
        case Atomic::min: return is_less ? old : value;
        case Atomic::max: return is_less ? value : old;
        case Atomic::min_unsigned: return std::min(old, value);
        case Atomic::max_unsigned: return std::max(old, value);
        default: return value;
    }
}

std::uint64_t as_register(const Op& load, std::uint64_t bytes) {
    if (load.rd >= reg::f0) return load.access_size() == 4 ? bytes | nan_box : bytes;
    const bool is_signed = load.funct3 < 4;
    return is_signed ? static_cast<std::uint32_t>(sign_extend(bytes, 8 * load.access_size())) : bytes;
}

}  // namespace

/// The Op is a copy, because a debugger may make the blocks be forgotten.
void Core::execute(const Op op) {
    if (stops_for_watchpoint(op)) return;
    is_resuming_ = false;
    last_pc_ = op.pc;
    if (op.length == 0) return take({Cause::fetch_fault, op.pc, space_.region_at(op.pc) ? op.pc + 2 : op.pc});
    const bool needs_fpu = op.rd >= reg::f0 || op.rs2 >= reg::f0;
    if (needs_fpu && hart_.floats == Hart::Floats::off) return refuse(op);
    switch (op.kind) {
        case Kind::load:
        case Kind::store: return access(op);
        case Kind::atomic: return access_atomically(op);
        case Kind::csr: return access_csr(op);
        case Kind::system: return execute_system(op);
        default: return refuse(op);
    }
}

bool Core::stops_for_watchpoint(const Op& op) {
    if (!debugger_ || is_resuming_ || !op.accesses_memory()) return false;
    const auto hit = std::ranges::find_if(watchpoints_, [&](const AddressSpace::Watch& watch) {
        const bool fits = (watch.reads && op.kind != Kind::store) || (watch.writes && op.kind != Kind::load);
        return fits && watch.overlaps(hart_.x(op.rs1) + op.immediate, op.access_size());
    });
    if (hit == watchpoints_.end()) return false;
    const AddressSpace::Watch watch = *hit;
    let_debugger_in(&watch);
    return true;
}

void Core::spend(std::uint32_t pc, Spent spent) {
    cycles_ += spent.cycles;
    hart_.retired += spent.instructions;
    blocks_.add_to_profile(pc, spent);
}

void Core::retire(const Op& op, Cycle wait) {
    spend(op.pc, {1, cost_of(op) + wait});
    hart_.pc = op.pc + op.length;
}

void Core::take(const Trap& trap) {
    ++traps_;
    last_trap_ = trap;
    csrs_.enter(trap);
    if (trap.is_exception() && std::exchange(in_handler_, true)) {
        watch_nested_exception(trap);
    } else if (trap.is_exception()) {
        exception_ = trap;
    }
    is_resuming_ = false;
    // An interrupt takes the place of no instruction.
    if (const int cycles = *parts_.costs.jump - (trap.is_exception() ? 0 : 1); cycles > 0) spend(trap.pc, {0, cycles});
}

void Core::refuse(const Op& op) {
    std::array<std::uint8_t, 4> bytes{};
    space_.read(op.pc, std::span(bytes).first(op.length));
    take({Cause::illegal_instruction, op.pc, static_cast<std::uint32_t>(load_little<4>(bytes.data()))});
}

void Core::access(const Op& op) {
    const bool writes = op.kind == Kind::store;
    const std::uint32_t address = hart_.x(op.rs1) + op.immediate;
    std::array<std::uint8_t, 8> bytes{};
    const std::span data = std::span(bytes).first(op.access_size());
    store_little<8>(bytes.data(), writes ? hart_.registers[op.rs2] : 0);
    std::optional<Cycle> wait;
    if (const Region* region = space_.region_at(address)) {
        if (writes ? space_.write(address, data) : space_.read(address, data)) wait = region->wait;
    } else {
        wait = parts_.bus.access(next_cycle() + cost_of(op) - 1, writes, address, data);
        had_effect_ = writes && !parts_.bus.is_logger(address);
        if (!writes) note_poll();
    }
    if (!wait) return take({writes ? Cause::store_fault : Cause::load_fault, op.pc, address});
    if (!writes) hart_.registers[op.rd] = as_register(op, load_little<8>(bytes.data()));
    retire(op, *wait);
    if (writes) stored(address, op.access_size());
}

void Core::stored(std::uint32_t address, int size) {
    if (!program_.tohost || !Extent{*program_.tohost, 4}.overlaps(address, size)) return;
    had_effect_ = true;
    environment_.serve_tohost(*this);
}

void Core::access_atomically(const Op& op) {
    const auto how = static_cast<Atomic>(op.bits >> 27);
    const bool only_reads = how == Atomic::load_reserved;
    const std::uint32_t address = hart_.x(op.rs1);
    if (address % 4 != 0) return take({only_reads ? Cause::load_misaligned : Cause::store_misaligned, op.pc, address});
    const Region* region = space_.region_at(address);
    if (!region || space_.first_gap(address, 4, !only_reads))
        return take({only_reads ? Cause::load_fault : Cause::store_fault, op.pc, address});
    std::array<std::uint8_t, 4> bytes{};
    space_.read(address, bytes);
    auto result = static_cast<std::uint32_t>(load_little<4>(bytes.data()));
    store_little<4>(bytes.data(), combine(how, result, hart_.x(op.rs2)));
    bool writes = !only_reads;
    if (only_reads) csrs_.state.reservation = address;
    if (how == Atomic::store_conditional) {
        writes = std::exchange(csrs_.state.reservation, std::nullopt) == address;
        result = writes ? 0 : 1;
    }
    if (writes) space_.write(address, bytes);
    hart_.set_x(op.rd, result);
    retire(op, region->wait);
    if (writes) stored(address, 4);
}

void Core::access_csr(const Op& op) {
    enum { swaps = 1, sets, clears };
    const auto number = static_cast<int>(op.bits >> 20);
    const Csrs::Moment moment{now(), cycles_, cost_of(op)};
    const std::optional<std::uint32_t> old = csrs_.read(number, moment);
    if (!old) return refuse(op);
    const std::uint32_t source = field(op.bits, 19, 15);
    const std::uint32_t operand = op.funct3 < 4 ? hart_.x(op.rs1) : source;
    const int how = op.funct3 % 4;
    const std::uint32_t value = how == swaps ? operand : how == sets ? *old | operand : *old & ~operand;
    if ((how == swaps || source != 0) && !csrs_.write(number, value, moment)) return refuse(op);
    hart_.set_x(op.rd, *old);
    note_poll();
    retire(op);
}

void Core::execute_system(const Op& op) {
    switch (op.bits) {
        case system_bits::ecall: return take({Cause::ecall, op.pc, 0});
        case system_bits::wfi: return sleep(op);
        case system_bits::mret:
            retire(op, *parts_.costs.jump - 1);
            in_handler_ = false;
            nested_exceptions_ = 0;
            return csrs_.leave();
        default:
            if (!is_semihosting(op)) return take({Cause::breakpoint, op.pc, op.pc});
            retire(op);
            had_effect_ = !environment_.semihost(*this);
    }
}

/// It is an ebreak between two shifts that do nothing, all uncompressed.
bool Core::is_semihosting(const Op& op) const {
    std::array<std::uint8_t, 12> bytes{};
    return op.length == 4 && space_.read(op.pc - 4, bytes) && load_little<4>(bytes.data()) == 0x01F0'1013 &&
           load_little<4>(&bytes[8]) == 0x4070'5013;
}

/// Only the core itself can change what the CLINT will do, so it knows at once how long it sleeps.
void Core::sleep(const Op& op) {
    const Cycle wakes = own_cycle(csrs_.wakes_from());
    if (wakes != no_cycle) return retire(op, std::max<Cycle>(wakes - cycles_ - cost_of(op), 0));
    retire(op);
    get_stuck(Ending::Why::endless_sleep,
              fmt::format("sleeps in the wfi at {}, and no interrupt that mie enables will ever come",
                          program_.describe(op.pc)));
}

}  // namespace twinbed::mcu
