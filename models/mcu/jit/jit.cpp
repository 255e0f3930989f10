#include "models/mcu/jit/jit.h"

#include <cstring>
#include <utility>

#include "models/core/bytes.h"
#include "models/mcu/jit/translator.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace twinbed::mcu {
namespace {

/// Both come back in registers.
struct Exit {
    std::int64_t meter;
    Op* rest;
};
using Gate = Exit (*)(Hart*, Jit::Code, std::int64_t meter);

#ifdef __x86_64__
bool is_capable_host() {
    return __builtin_cpu_supports("avx") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

/// The host rounds as frm says, and its flags are added to the guest's. It too finds tininess after rounding.
template <class Run>
Exit with_guest_floats(Hart& hart, Run run) {
    constexpr std::array<unsigned, 4> roundings{_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN, _MM_ROUND_UP};
    constexpr std::array<unsigned, 5> flags{_MM_EXCEPT_INEXACT, _MM_EXCEPT_UNDERFLOW, _MM_EXCEPT_OVERFLOW,
                                            _MM_EXCEPT_DIV_ZERO, _MM_EXCEPT_INVALID};  // in the order of fflags
    const unsigned own = _mm_getcsr();
    unsigned wanted = _MM_MASK_MASK | (own & _MM_EXCEPT_DENORM) | roundings[hart.frm % roundings.size()];
    // A change is slow. Mostly both have inexact set and nothing else, and then none is needed.
    for (std::size_t bit = 0; bit < flags.size(); ++bit) wanted |= (hart.fflags >> bit & 1) != 0 ? own & flags[bit] : 0;
    if (wanted != own) _mm_setcsr(wanted);
    const Exit exit = run();
    const unsigned after = _mm_getcsr();
    for (std::size_t bit = 0; bit < flags.size(); ++bit) hart.fflags |= (after & flags[bit]) != 0 ? 1 << bit : 0;
    if (((after ^ own) & ~_MM_EXCEPT_MASK) != 0) _mm_setcsr(own);
    return exit;
}
#else
bool is_capable_host() { return false; }

template <class Run>
Exit with_guest_floats(Hart& /*hart*/, Run run) {
    return run();
}
#endif

}  // namespace

/// The code through which every run comes in and goes out. It stands first.
bool Jit::write_gate() {
    using namespace jit;
    constexpr std::array kept{x86::rbx, x86::rbp, x86::r12, x86::r13, x86::r14, x86::r15};
    Assembly as(memory_.data());
    for (const x86::Gp& one : kept) as.push(one);
    as.lea(hart_base, x86::ptr(x86::rdi, hart_bias));
    as.mov(x86::rax, x86::rsi);
    as.mov(meter, x86::rdx);
    as.mov(memory_base, hart_.memory);
    as.mov(grants_base, hart_.grants);
    for (const auto& [guest, host] : residents) as.mov(host, home(guest));
    as.jmp(x86::rax);
    way_out_ = as.offset();
    for (const auto& [guest, host] : residents) as.mov(home(guest), host);
    as.mov(x86::rax, meter);
    for (std::size_t left = kept.size(); left > 0; --left) as.pop(kept.at(left - 1));
    as.ret();
    const std::span<const std::uint8_t> bytes = as.finish();
    if (!memory_.open(0, bytes.size(), Mapping::Use::write)) return false;
    copy_bytes(bytes, memory_.data());
    used_ = bytes.size();
    return memory_.open(0, used_, Mapping::Use::execute);
}

void Jit::link(std::size_t jump_end, std::size_t target) const {
    store_little<4>(memory_.data() + jump_end - 4, target - jump_end);
}

Jit::Code Jit::compile(std::span<Op> block) {
    constexpr std::size_t alignment = 32;
    if (used_ == 0 && !(is_capable_host() && write_gate())) return nullptr;
    const std::size_t start = (used_ + alignment - 1) / alignment * alignment;
    jit::Translator translator(memory_.data() + start, {hart_, targets_, memory_.data() + way_out_, has_waits_}, block);
    const std::span<const std::uint8_t> bytes = translator.translate();
    uses_floats_ |= translator.uses_floats();
    used_ = start + bytes.size();
    starts_[block.front().pc] = start;

    const std::vector<std::size_t> incoming = std::exchange(open_[block.front().pc], {});
    const std::size_t changed = incoming.empty() ? start : incoming.front() - 4;
    if (!memory_.open(changed, used_ - changed, Mapping::Use::write)) return nullptr;
    copy_bytes(bytes, memory_.data() + start);
    for (const std::size_t jump_end : incoming) link(jump_end, start);
    for (const auto& [end, pc] : translator.jumps()) {
        const auto known = starts_.find(pc);
        known == starts_.end() ? open_[pc].push_back(start + end) : link(start + end, known->second);
    }
    return memory_.open(changed, used_ - changed, Mapping::Use::execute) ? memory_.data() + start : nullptr;
}

Jit::Outcome Jit::run(Code code, std::int64_t budget) {
    targets_[hart_.pc / 2 % targets_.size()] = {code, hart_.pc};
    const std::int64_t before = std::min(budget, jit::longest_budget) - 1;
    const auto enter = [&] { return reinterpret_cast<Gate>(memory_.data())(&hart_, code, before * jit::one_cycle); };
    const Exit exit = uses_floats_ ? with_guest_floats(hart_, enter) : enter();
    hart_.retired += exit.meter & (jit::one_cycle - 1);
    return {before - (exit.meter >> jit::retired_bits), exit.rest};
}

void Jit::forget() {
    if (std::exchange(used_, 0) == 0) return;
    starts_.clear();
    open_.clear();
    targets_ = {};
    uses_floats_ = false;
}

}  // namespace twinbed::mcu
