#include "models/mcu/clint.h"

#include "models/core/bytes.h"

namespace twinbed::mcu {

Clint::Clint(Scope* mcu)
    : Scope(mcu),
      compare_(bank_, 0x4000, "MTIMECMP", "The timer's interrupt is pending while MTIME has reached this",
               {.bits = 64, .reset = ~std::uint64_t{0}, .written = [this](Time now, std::uint64_t) { plan(now); }}) {
    for (const int shift : {0, 32}) {
        bank_.add(mtime_offset + shift / 8, shift == 0 ? "MTIME" : "MTIMEH", shift == 0 ? "The time" : "Its upper half",
                  {.value = [this, shift](Time now) { return mtime(now) >> shift; },
                   .written = [this, shift](Time now, std::uint64_t half) { set_half(now, shift, half); }});
    }
    bus_.bind(bank_.socket());
}

void Clint::reset(Time now) {
    start_ = now;
    offset_ = software_[0] = 0;
    compare_[0] = compare_.spec().reset;
    due_ = Time::never();
}

void Clint::set_half(Time now, int shift, std::uint64_t half) {
    offset_ = ((mtime(now) & ~(low_bits(32) << shift)) | half << shift) - ticks(now);
    plan(now);
}

void Clint::plan(Time now) {
    const std::uint64_t left = *compare_ - std::min(*compare_, mtime(now));
    const bool is_in_reach = static_cast<double>(left) < (longest_run - now).seconds() * rate_->value;
    due_ = is_in_reach ? start_ + clock_.edge(static_cast<Cycle>(ticks(now) + left)) : Time::never();
}

}  // namespace twinbed::mcu
