#pragma once

#include <algorithm>
#include <array>

#include "models/mcu/isa/instruction.h"
#include "models/mcu/isa/soft_float.h"

// The state that instructions work on, and how one hands over to the next. Each ends in a tail call, so that the hart,
// the Op and the budget stay in the host's registers.

namespace twinbed::mcu {

class AddressSpace;
struct Grants;

/// An instruction in a block, which is an array of them. A block runs on through branches that are not taken.
struct Op : Instruction {
    std::uint32_t pc = 0;

    // What the block has come to if it is left here: for a branch or a jump with this one, and else without it.
    std::uint16_t cycles = 0;
    std::uint16_t retired = 0;

    Op* target = nullptr;     ///< the block to which it has jumped before
    std::int64_t exits = 0;   ///< how often the block was left here
    std::int64_t waited = 0;  ///< wait states of its accesses, in all
};

/// Follows the stack on which the program starts, by the instructions that move sp along.
struct StackGauge {
    std::uint32_t top = 0;
    std::uint32_t lowest = 0;
    std::uint32_t forms_at = 1;  ///< an instruction here only adds the lower bits of an address to the upper

    /// A value that is not computed from sp itself may be another stack, unless it is near.
    void follow(std::uint32_t pc, std::uint32_t from, std::uint32_t to, bool is_relative) {
        constexpr std::uint32_t near = 1 << 20;
        if (pc == forms_at || (!is_relative && (top == 0 || from - to > near))) return;
        if (top == 0) top = lowest = from;
        if (from >= lowest && from <= top) lowest = std::min(lowest, to);
    }
};

struct Hart {
    enum class Floats : std::uint8_t { off, initial, clean, dirty };  // as mstatus.FS

    std::array<std::uint64_t, reg::count> registers{};
    std::uint32_t pc = 0;
    std::int64_t retired = 0;

    Floats floats = Floats::initial;
    std::uint8_t fflags = 0;
    std::uint8_t frm = 0;

    /// Whether the FPU is in use and rounds as the host does.
    bool quick_floats = false;

    AddressSpace* space = nullptr;
    const Grants* grants = nullptr;  ///< of that space
    std::uint8_t* memory = nullptr;  ///< its origin

    /// The Op before which a run has stopped, because only the core can execute it.
    const Op* stopped_before = nullptr;

    StackGauge stack;
    std::array<Op*, 4096> entries{};  ///< of blocks that ran lately

    std::uint32_t x(int number) const { return static_cast<std::uint32_t>(registers[number]); }
    void set_x(int number, std::uint32_t value) { registers[number] = value; }
    Op*& entry(std::uint32_t address) { return entries[address / 2 % entries.size()]; }

    void update_quick_floats() { quick_floats = floats == Floats::dirty && frm == 0; }

    /// Returns false if the FPU is off.
    bool use_floats() {
        if (floats == Floats::off) return false;
        floats = Floats::dirty;
        return true;
    }
};

/// The upper half of a register that holds a single.
inline constexpr std::uint64_t nan_box = 0xFFFF'FFFF'0000'0000;

inline std::int64_t next(Hart& hart, Op* op, std::int64_t budget) { return op[1].run(hart, op + 1, budget); }

inline std::int64_t count_exit(Hart& hart, Op* op, std::int64_t budget) {
    ++op->exits;
    hart.retired += op->retired;
    return budget - op->cycles;
}

inline std::int64_t stop_before(Hart& hart, Op* op, std::int64_t budget) {
    hart.pc = op->pc;
    hart.stopped_before = op;
    return count_exit(hart, op, budget);
}

/// Leaves a block for an address that is always the same.
inline std::int64_t jump_to(Hart& hart, Op* op, std::int64_t budget, std::uint32_t address) {
    budget = count_exit(hart, op, budget);
    if (budget > 0 && op->target) [[likely]]
        return op->target->run(hart, op->target, budget);
    if (Op* block = hart.entry(address); block && block->pc == address) op->target = block;
    hart.pc = address;
    return budget;
}

}  // namespace twinbed::mcu
