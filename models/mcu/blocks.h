#pragma once

#include <set>

#include "models/mcu/address_space.h"
#include "models/mcu/costs.h"
#include "models/mcu/isa/hart.h"

namespace twinbed::mcu {

/// Where the time went, by the address of each instruction.
struct Spent {
    std::int64_t instructions = 0;
    std::int64_t cycles = 0;
};
using Profile = std::unordered_map<std::uint32_t, Spent>;

/// Decodes the program into blocks of Ops, keeps them, and runs them. This is the part that a compiler to the host's
/// code would replace: the core asks only for a run within a budget, or for a single step.
class Blocks : Pinned {
public:
    Blocks(Hart& hart, AddressSpace& space, const Program& program, const Costs& costs, int longest_wait);

    /// The most cycles by which a run exceeds its budget.
    int overrun() const { return overrun_; }

    /// Runs from the hart's pc on, for at least one block. Returns the cycles that it took. It ends early where only
    /// the core can go on, and says so in the hart's stopped_before.
    std::int64_t run(std::int64_t budget);

    /// It has a length of 0 if it cannot be fetched.
    Op decode_at(std::uint32_t pc) const;

    /// The instruction at the hart's pc, decoded anew.
    const Op& fetch();

    /// Runs just that one.
    std::int64_t step();

    /// The wait states of fetching it.
    int fetch_wait(std::uint32_t pc) const;

    /// No run goes on to one of these addresses.
    void set_breakpoints(std::set<std::uint32_t> addresses);
    bool is_breakpoint(std::uint32_t address) const { return breakpoints_.contains(address); }

    /// For what the core has executed itself.
    void add_to_profile(std::uint32_t pc, Spent spent);
    const Profile& profile();

private:
    void build(std::vector<Op>& block, std::uint32_t pc, bool single) const;
    void count(std::vector<Op>& block);
    void forget_all();

    Hart& hart_;
    AddressSpace& space_;
    const Program& program_;
    const Costs& costs_;
    int longest_wait_;  // of any memory
    int overrun_ = 0;
    std::unordered_map<std::uint32_t, std::vector<Op>> blocks_;
    std::vector<Op> single_;
    std::set<std::uint32_t> breakpoints_;
    Profile profile_;
};

}  // namespace twinbed::mcu
