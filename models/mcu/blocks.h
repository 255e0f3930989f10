#pragma once

#include <memory>
#include <set>

#include "models/mcu/address_space.h"
#include "models/mcu/costs.h"
#include "models/mcu/jit/jit.h"

namespace twinbed::mcu {

/// Where the time went, by the address of each instruction.
struct Spent {
    std::int64_t instructions = 0;
    std::int64_t cycles = 0;

    void operator+=(const Spent& more) {
        instructions += more.instructions;
        cycles += more.cycles;
    }
};
using Profile = std::unordered_map<std::uint32_t, Spent>;

/// Decodes the program into blocks of Ops, keeps them, and runs them: at first through their handlers, and compiled
/// once they have run often.
class Blocks : Pinned {
public:
    /// A block is compiled for its run number `jit_after`, if that is not 0.
    Blocks(Hart& hart, AddressSpace& space, const Program& program, const Costs& costs, int longest_wait,
           int jit_after);

    /// The most cycles by which a run exceeds its budget.
    int overrun() const { return overrun_; }

    /// Runs from the hart's pc on, for at least one block. Returns the cycles that it took. It ends early where only
    /// the core can go on, and says so in the hart's stopped_before.
    std::int64_t run(std::int64_t budget);

    /// It has a length of 0 if it cannot be fetched.
    Op decode_at(std::uint32_t pc) const;

    /// The instruction at the hart's pc. In an exact run it is decoded anew.
    const Op& fetch();

    /// Runs just that one.
    std::int64_t step();

    /// The wait states of fetching it.
    int fetch_wait(std::uint32_t pc) const;

    /// No run goes on to one of these addresses.
    void set_breakpoints(std::set<std::uint32_t> addresses);
    bool is_breakpoint(std::uint32_t address) const { return breakpoints_.contains(address); }

    /// For what the core has executed itself.
    void add_to_profile(std::uint32_t pc, Spent spent) { profile_[pc] += spent; }
    const Profile& profile();

private:
    struct Block {
        std::vector<Op> ops;
        int runs = 0;
        Jit::Code code = nullptr;
    };

    /// One instruction, and the end of a block after it.
    struct Single {
        std::vector<Op> ops;
        std::optional<std::uint64_t> word;  // from which it was decoded, if all of that is memory
        Spent* spent = nullptr;
    };

    void build(std::vector<Op>& block, std::uint32_t pc, bool single) const;
    Block& find_block();
    std::int64_t interpret(std::int64_t budget);
    std::int64_t run_or_compile(std::int64_t budget);
    void count(std::vector<Op>& block);
    void forget_all();

    Hart& hart_;
    AddressSpace& space_;
    const Program& program_;
    const Costs& costs_;
    int longest_wait_;  // of any memory
    int jit_after_;
    int overrun_ = 0;
    std::unordered_map<std::uint32_t, Block> blocks_;
    std::array<Block*, 1024> recent_{};  // spares most look-ups
    std::unique_ptr<Jit> jit_;           // once there is something to compile
    std::array<Single, 1024> singles_;   // by their address
    Single* fetched_ = nullptr;
    std::set<std::uint32_t> breakpoints_;
    Profile profile_;
};

}  // namespace twinbed::mcu
