#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "models/mcu/isa/hart.h"
#include "models/mcu/mapping.h"

namespace twinbed::mcu {

/// Compiles blocks of Ops to x86-64, and links them to each other. Compiled code counts as the handlers do, so at any
/// instruction that it is not made for, it can leave the rest of its block to them.
class Jit : Pinned {
public:
    using Code = const std::uint8_t*;

    struct Outcome {
        std::int64_t cycles;
        Op* rest;  ///< where the handlers have to go on, if in the middle of a block
    };

    /// Where an indirect jump looks for its block.
    struct Target {
        Code code = nullptr;
        std::uint32_t pc = 1;  // which no jump can give
    };
    using Targets = std::array<Target, 4096>;

    Jit(Hart& hart, bool has_waits) : hart_(hart), has_waits_(has_waits) {}

    /// The Ops must stay until forget(). If it returns null, no code can be run on this host, not even earlier code.
    Code compile(std::span<Op> block);

    /// Runs the block at the hart's pc, and those that follow while there is a budget of cycles.
    Outcome run(Code code, std::int64_t budget);

    bool has_code() const { return used_ > 0; }
    bool is_full() const { return used_ > capacity - largest_block; }
    void forget();

private:
    static constexpr std::size_t capacity = 64 << 20;
    static constexpr std::size_t largest_block = 1 << 16;

    bool write_gate();
    void link(std::size_t jump_end, std::size_t target) const;

    Hart& hart_;
    bool has_waits_;
    Mapping memory_{capacity};
    std::size_t used_ = 0;
    std::size_t way_out_ = 0;                                           // the gate's second half
    std::unordered_map<std::uint32_t, std::size_t> starts_;             // of each block, by its pc
    std::unordered_map<std::uint32_t, std::vector<std::size_t>> open_;  // the ends of jumps that wait for a block
    Targets targets_;
    bool uses_floats_ = false;
};

}  // namespace twinbed::mcu
