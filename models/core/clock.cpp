#include "models/core/clock.h"

#include "models/core/error.h"

namespace twinbed {

Period Period::per(double events_per_second) {
    if (!(events_per_second >= 1 && events_per_second <= 1e12)) throw ModelError("a rate must be from 1 Hz to 1 THz");
    // Whole millihertz and integer division make the result the same on every host.
    const auto millihertz = static_cast<__uint128_t>(std::llround(events_per_second * 1e3));
    constexpr __uint128_t ps_per_kilosecond = 1'000'000'000'000'000;
    // Rounded up, so that a multiple which is a whole number of picoseconds does not fall just short of it.
    const __uint128_t scaled = ((ps_per_kilosecond << 64) + millihertz - 1) / millihertz;
    Period period;
    period.whole_ = static_cast<std::int64_t>(scaled >> 64);
    period.fraction_ = static_cast<std::uint64_t>(scaled);
    period.reciprocal_ = static_cast<std::uint64_t>(~__uint128_t{0} / scaled);
    return period;
}

}  // namespace twinbed
