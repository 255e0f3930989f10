#include "models/mcu/core.h"

namespace twinbed::mcu {
namespace {

constexpr std::size_t longest_turn = 100;

// A look takes single steps, so they get rarer while they find nothing.
constexpr Cycle least_between_looks = 1 << 9;
constexpr Cycle most_between_looks = 1 << 20;
constexpr int most_tries = 4;

// In the time of a look, the host runs about this many turns.
constexpr std::int64_t turns_that_pay = 4096;
constexpr std::int64_t turns_that_pay_in_a_poll = 64;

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

/// Skips turns of the loop that the core may be in. No instruction may begin at `limit` or later.
void Core::look_for_wait(Cycle limit) {
    bool has_paid = false;
    // A waveform shows every access.
    for (int tries = 0; tries < most_tries && !Probe::any_recorded(); ++tries) {
        const std::uint32_t first_pc = hart_.pc;
        Turn turn(hart_, space_);
        if (!record(turn, limit, [&] { return hart_.pc == first_pc; })) break;
        const std::int64_t skipped = skip_alike(turn, limit);
        has_paid = skipped >
                   (std::ranges::any_of(turn.steps(), &Turn::Step::polls) ? turns_that_pay_in_a_poll : turns_that_pay);
        if (skipped > 0 || std::ranges::none_of(turn.steps(), &Turn::Step::reads_clock)) break;
        // The turn may have begun between reading the time and going by it.
        Turn part(hart_, space_);
        if (!record(part, limit, [&] { return part.steps().back().op.kind == Kind::branch; })) break;
    }
    between_looks_ = std::clamp(has_paid ? 0 : 2 * between_looks_, least_between_looks, most_between_looks);
    next_look_ = cycles_ + between_looks_;
}

/// Takes single steps until it is done. Returns false before any that a turn cannot hold.
bool Core::record(Turn& turn, Cycle& limit, const std::function<bool()>& is_done) {
    const std::int64_t traps = traps_;
    do {
        if (cycles_ >= limit || turn.steps().size() == longest_turn || blocks_.is_breakpoint(hart_.pc)) return false;
        const Op& op = blocks_.fetch();
        Turn::Step next{op, hart_.x(op.rs1), op.opcode() == opcode::with_immediate ? op.immediate : hart_.x(op.rs2)};
        if (!admit(turn, next, limit)) return false;
        const Cycle before = cycles_;
        step();
        if (traps_ != traps) return false;
        next.cycles = cycles_ - before;
        turn.add(next);
    } while (!is_done());
    turn.close();
    return true;
}

bool Core::admit(Turn& turn, Turn::Step& step, Cycle& limit) {
    const Op& op = step.op;
    if (op.kind == Kind::csr) return admit_csr(step, limit);
    if (op.run == stop_before || std::max({op.rd, op.rs1, op.rs2}) >= reg::f0) return false;
    return !op.accesses_memory() || admit_access(turn, step);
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

/// After a turn, counts those that are sure to be like it without taking them, except for the last. Returns how many.
std::int64_t Core::skip_alike(Turn& turn, Cycle limit) {
    const Cycle start = cycles_ - turn.cycles();
    const auto mtime_after = [&](std::int64_t turns) {
        return parts_.clint.mtime(parts_.clock.edge(origin_ + start + turns * turn.cycles()));
    };
    const auto repeats = [&](std::int64_t turns) {
        return turn.repeats(turns, static_cast<std::int64_t>(mtime_after(turns) - mtime_after(0)));
    };
    const std::int64_t turns = greatest(2, (limit - start) / turn.cycles(), repeats) - 2;
    if (turns == 0) return 0;
    turn.skip(turns);
    for (const Turn::Step& one : turn.steps()) {
        spend(one.op.pc, {turns, turns * one.cycles});
        if (one.reads_device) parts_.bus.count_skipped_reads(turns);
    }
    for (std::size_t left = turn.steps().size(); left > 0; --left) {
        blocks_.fetch();
        step();
    }
    return turns;
}

}  // namespace twinbed::mcu
