#pragma once

#include <cstddef>

#include <asmjit/x86.h>

#include "models/core/error.h"
#include "models/mcu/isa/hart.h"

// What all compiled code agrees on. rax and rdx hold nothing from one of the guest's instructions to the next.

namespace twinbed::mcu::jit {

namespace x86 = asmjit::x86;
using Id = x86::Inst::Id;

inline constexpr x86::Gp hart_base = x86::rbp;
inline constexpr x86::Gp memory_base = x86::rbx;
inline constexpr x86::Gp grants_base = x86::r14;

/// Its lower bits count instructions up, and the others cycles down, so that one addition books a block. It is negative
/// once the budget is spent.
inline constexpr x86::Gp meter = x86::r15;
inline constexpr int retired_bits = 17;
inline constexpr std::int64_t one_cycle = 1 << retired_bits;
inline constexpr std::int64_t longest_budget = one_cycle / 2;

/// The host's registers that are seats for the guest's, each with the one that has it between blocks. Those are the
/// ones that compilers take first.
inline constexpr std::array<std::pair<int, x86::Gp>, 9> residents{{{reg::sp, x86::r12d},
                                                                   {reg::s0, x86::r13d},
                                                                   {reg::a0, x86::r8d},
                                                                   {reg::a0 + 1, x86::r9d},
                                                                   {reg::a0 + 2, x86::r10d},
                                                                   {reg::a0 + 3, x86::ecx},
                                                                   {reg::a0 + 4, x86::esi},
                                                                   {reg::a0 + 5, x86::edi},
                                                                   {reg::a0 + 6, x86::r11d}}};

/// hart_base points this far into the hart, so that one byte reaches each integer register.
inline constexpr int hart_bias = 128;

inline x86::Mem in_hart(std::size_t offset, int size) {
    return x86::ptr(hart_base, static_cast<int>(offset) - hart_bias, size);
}

/// Where the hart keeps a register.
inline x86::Mem home(int number, int size = 4) {
    return in_hart(offsetof(Hart, registers) + number * sizeof(std::uint64_t), size);
}

/// Assembles code for a place to which it has yet to be copied.
class Assembly : public x86::Assembler {
public:
    explicit Assembly(const std::uint8_t* place) {
        holder_.init(asmjit::Environment(asmjit::Arch::kX64), reinterpret_cast<std::uintptr_t>(place));
        holder_.setErrorHandler(&thrower_);
        holder_.attach(this);
    }

    std::span<const std::uint8_t> finish() const {
        if (!holder_.relocEntries().empty()) throw ModelError("the MCU's compiler made a jump that is too far");
        return {bufferData(), offset()};
    }

private:
    struct Thrower : asmjit::ErrorHandler {
        void handleError(asmjit::Error /*error*/, const char* message, asmjit::BaseEmitter* /*origin*/) override {
            throw ModelError(std::string("the MCU's compiler failed: ") + message);
        }
    };

    Thrower thrower_;
    asmjit::CodeHolder holder_;
};

}  // namespace twinbed::mcu::jit
