#pragma once

#include "models/core/clock.h"
#include "models/core/param.h"
#include "models/core/registers.h"

namespace twinbed::mcu {

/// The timer and the software interrupt, with the registers of SiFive's CLINT.
class Clint final : public Scope {
public:
    static constexpr std::uint32_t size = 0x1'0000;
    static constexpr std::uint32_t mtime_offset = 0xBFF8;

    explicit Clint(Scope* mcu);

    void reset(Time now);
    Initiator& bus() { return bus_; }

    std::uint64_t mtime(Time now) const { return ticks(now) + offset_; }
    bool software_is_pending() const { return *software_ != 0; }

    /// From when on the timer's interrupt is pending, or never.
    Time timer_due() const { return due_; }

private:
    std::uint64_t ticks(Time now) const { return clock_.next_cycle(now - start_ + 1_ps) - 1; }
    void set_half(Time now, int shift, std::uint64_t half);
    void plan(Time now);

    Param<Frequency> rate_{this,          "timer_clock", 1_MHz, "The rate of mtime", between(Frequency{1}, 10'000_MHz),
                           Origin::source};
    Clock clock_{*rate_};
    RegisterBank bank_{this, size};
    Register software_{bank_, 0, "MSIP", "In the CLINT: 1 raises the software interrupt", {.bits = 1}};
    Register compare_;
    Initiator bus_{"to_clint"};
    Time start_;
    std::uint64_t offset_ = 0;
    Time due_ = Time::never();
};

}  // namespace twinbed::mcu
