#pragma once

#include <vector>

#include "models/mcu/address_space.h"
#include "models/mcu/isa/hart.h"

namespace twinbed::mcu {

/// One turn of a loop as the core has taken it, and a proof of how often it will go the same way. Each register and
/// word that a turn hands to the next must stay the same or count by a fixed amount. The proof follows how far each
/// value can stray from what it was, and holds if no branch or address can change by that.
class Turn {
public:
    enum class Clock { none, cycles, instructions, ticks };

    struct Step {
        Op op;
        std::uint32_t first = 0;   ///< the value of rs1
        std::uint32_t second = 0;  ///< that of rs2, or else the immediate of arithmetic
        std::int64_t cycles = 0;
        bool reads_device = false;

        Clock clock = Clock::none;  ///< that it reads
        bool reads_upper_half = false;
        std::uint32_t lower_half = 0;  ///< of that clock as the step began

        std::uint32_t address() const { return first + op.immediate; }
        bool reads_clock() const { return clock != Clock::none; }
        bool polls() const { return reads_device || op.kind == Kind::csr; }
    };

    /// It begins at the hart's present state.
    Turn(Hart& hart, AddressSpace& space);

    /// Before a store of a whole word.
    void note_store(std::uint32_t address);
    void add(const Step& step) { steps_.push_back(step); }

    /// The hart is back at the first instruction.
    void close();

    const std::vector<Step>& steps() const { return steps_; }
    std::int64_t cycles() const { return cycles_; }

    /// Whether that many turns are alike, this one included. The timer ticks at most `ticks` times during them.
    bool repeats(std::int64_t turns, std::int64_t ticks);

    /// Moves on whatever counts. What a turn computes anew is wrong until the core has taken one more.
    void skip(std::int64_t turns) const;

private:
    /// By how much a value may differ in later turns, modulo 2^32.
    struct Drift {
        std::int64_t least = 0;
        std::int64_t most = 0;
        std::optional<std::int32_t> each_turn = 0;  // if it is always the same

        bool is_none() const { return least == 0 && most == 0; }
    };

    /// A register, or a word that the turn stores to.
    struct Variable {
        std::uint32_t address = 0;
        std::uint32_t before = 0;
        std::int32_t change = 0;
        Drift drift{};
        bool is_written = false;
        bool is_handed_on = false;  // it is read before it is written
    };

    static constexpr std::size_t registers = reg::sink + 1;

    static Drift anywhere() { return {INT32_MIN, INT32_MAX + std::int64_t{1}, std::nullopt}; }
    static Drift between(std::int64_t least, std::int64_t most);
    Drift counting(std::int64_t each_turn) const;
    Drift sum(const Drift& a, const Drift& b, int sign) const;
    static bool keeps_order(const Step& step, const Drift& a, const Drift& b, bool is_signed);
    bool keeps_way(const Step& step, const Drift& a, const Drift& b) const;
    Drift compute(const Step& step, const Drift& a, const Drift& b) const;
    static Drift divided(std::uint32_t value, const Drift& drift, std::uint32_t divisor);
    Drift read_clock(const Step& step) const;
    Drift load(const Step& step);
    bool follow(const Step& step);
    static Drift read(Variable& variable);
    static void write(Variable& variable, const Drift& drift);
    std::span<Variable> words() { return std::span(variables_).subspan(registers); }
    std::uint32_t value_of(const Variable& variable) const;

    Hart& hart_;
    AddressSpace& space_;
    std::vector<Step> steps_;
    std::vector<Variable> variables_;  // the registers first
    std::int64_t cycles_ = 0;

    // Of the proof in progress.
    std::int64_t turns_ = 0;
    std::int64_t ticks_ = 0;
};

}  // namespace twinbed::mcu
