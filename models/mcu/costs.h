#pragma once

#include "models/core/param.h"
#include "models/mcu/isa/instruction.h"

namespace twinbed::mcu {

/// How many cycles instructions take. Nothing overlaps, and there are no caches.
struct Costs : Scope {
    static constexpr Cycles most = 1000_cycles;

    explicit Costs(Scope* mcu) : Scope(mcu) {}

    Param<Cycles> load = cost("load_cycles", "A load");
    Param<Cycles> store = cost("store_cycles", "A store");
    Param<Cycles> jump = cost("jump_cycles", "A jump, a branch that is taken, or a trap");
    Param<Cycles> multiply = cost("multiply_cycles", "A multiplication of integers");
    Param<Cycles> divide = cost("divide_cycles", "A division or a remainder");
    Param<Cycles> floating = cost("float_cycles", "An instruction of the FPU");
    Param<Cycles> floating_divide = cost("float_divide_cycles", "Its division or square root");

    /// Without wait states, and for a branch if it is not taken.
    int of(Kind kind) const {
        switch (kind) {
            case Kind::load: return *load;
            case Kind::store:
            case Kind::atomic: return *store;
            case Kind::jump: return *jump;
            case Kind::multiply: return *multiply;
            case Kind::divide: return *divide;
            case Kind::floating: return *floating;
            case Kind::floating_divide: return *floating_divide;
            default: return 1;
        }
    }

private:
    Param<Cycles> cost(const char* name, const char* doc) {
        return {this, name, 1_cycles, doc, between(1_cycles, most), Origin::source};
    }
};

}  // namespace twinbed::mcu
