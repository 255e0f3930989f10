#include "models/mcu/core.h"

namespace twinbed::mcu {
namespace {

constexpr std::size_t longest_turn = 100;

// A look takes single steps, so they get rarer while they find nothing.
constexpr Cycle least_between_looks = 1 << 9;
constexpr Cycle most_between_looks = 1 << 20;

/// The greatest number from `least` to `most` for which something holds, or `least`.
template <class Holds>
std::int64_t greatest(std::int64_t least, std::int64_t most, Holds holds) {
    if (most <= least || !holds(least + 1)) return least;
    if (holds(most)) return most;
    for (++least; most - least > 1;) {
        const std::int64_t middle = (least + most) / 2;
        (holds(middle) ? least : most) = middle;
    }
    return least;
}

}  // namespace

/// Reading a device or a CSR hints at a wait, and takes the host as long as hundreds of other instructions.
void Core::note_poll() { next_look_ -= least_between_looks; }

/// Takes one turn of the loop that the core may be in, and skips those that are sure to be like it. No instruction may
/// begin at `limit` or later.
void Core::look_for_wait(Cycle limit) {
    const Cycle start = cycles_;
    const std::uint64_t first_tick = parts_.clint.mtime(now());
    Turn turn(hart_, space_);
    std::int64_t skipped = 0;
    // A waveform shows every access.
    if (!Probe::any_recorded() && record(turn, limit)) {
        const auto repeats = [&](std::int64_t turns) {
            const Time end = parts_.clock.edge(origin_ + start + turns * turn.cycles());
            return turn.repeats(turns, static_cast<std::int64_t>(parts_.clint.mtime(end) - first_tick));
        };
        skipped = greatest(2, (limit - start) / turn.cycles(), repeats) - 2;
        if (skipped > 0) skip(turn, skipped);
    }
    // It has paid if it spared the host more than it took, which is about as much as running that many turns.
    const bool polls = std::ranges::any_of(
        turn.steps(), [](const Turn::Step& step) { return step.reads_device || step.op.kind == Kind::csr; });
    const bool has_paid = skipped > (polls ? 64 : 4096);
    between_looks_ = std::clamp(has_paid ? 0 : 2 * between_looks_, least_between_looks, most_between_looks);
    next_look_ = cycles_ + between_looks_;
}

/// Takes single steps until the core is back where it was. Returns false before any that a turn cannot hold.
bool Core::record(Turn& turn, Cycle& limit) {
    const std::uint32_t first_pc = hart_.pc;
    const std::int64_t traps = traps_;
    do {
        if (cycles_ >= limit || turn.steps().size() == longest_turn || blocks_.is_breakpoint(hart_.pc)) return false;
        const Op& op = blocks_.fetch();
        Turn::Step next{op, hart_.x(op.rs1), op.opcode() == opcode::with_immediate ? op.immediate : hart_.x(op.rs2)};
        if (std::max({op.rd, op.rs1, op.rs2}) >= reg::f0) return false;
        const bool is_admitted = op.kind == Kind::csr
                                     ? admit_csr(next, limit)
                                     : op.run != stop_before && (!op.accesses_memory() || admit_access(turn, next));
        if (!is_admitted) return false;
        const Cycle before = cycles_;
        step();
        if (traps_ != traps) return false;
        next.cycles = cycles_ - before;
        turn.add(next);
    } while (hart_.pc != first_pc);
    turn.close();
    return true;
}

bool Core::admit_access(Turn& turn, Turn::Step& step) {
    const std::uint32_t address = step.address();
    const bool is_word = step.op.access_size() == 4 && address % 4 == 0;
    if (step.op.kind == Kind::store) {
        if (!is_word || !space_.ask_for(address, 4, true)) return false;
        turn.note_store(address);
        return true;
    }
    if (space_.region_at(address)) return space_.ask_for(address, step.op.access_size(), false).has_value();
    if (!is_word || !watchpoints_.empty()) return false;
    step.reads_device = true;
    const std::uint32_t into_mtime = address - map_.clint - Clint::mtime_offset;
    if (into_mtime >= 8) return parts_.bus.is_steady(address);
    step.clock = Turn::Clock::ticks;
    step.reads_upper_half = into_mtime != 0;
    step.lower_half = parts_.clint.mtime(now());
    return true;
}

bool Core::admit_csr(Turn::Step& step, Cycle& limit) const {
    const auto number = static_cast<int>(step.op.bits >> 20);
    const bool writes = step.op.funct3 % 4 == 1 || field(step.op.bits, 19, 15) != 0;
    if (number == csr::mip && parts_.clint.timer_due() > now())
        limit = std::min(limit, own_cycle(parts_.clint.timer_due()));
    switch (number & ~csr::upper_half) {
        case csr::mcycle:
        case csr::cycle: step.clock = Turn::Clock::cycles; break;
        case csr::minstret:
        case csr::instret: step.clock = Turn::Clock::instructions; break;
        case csr::time: step.clock = Turn::Clock::ticks; break;
        default: return !writes;
    }
    step.reads_upper_half = (number & csr::upper_half) != 0;
    step.lower_half = read_csr(number & ~csr::upper_half).value_or(0);
    return !writes;
}

/// Counts some turns without taking them, and then takes one.
void Core::skip(const Turn& turn, std::int64_t turns) {
    turn.skip(turns);
    for (const Turn::Step& one : turn.steps()) {
        spend(one.op.pc, {turns, turns * one.cycles});
        if (one.reads_device) parts_.bus.count_skipped_reads(turns);
    }
    for (std::size_t left = turn.steps().size(); left > 0; --left) {
        blocks_.fetch();
        step();
    }
}

}  // namespace twinbed::mcu
