#pragma once

#include <sysc/kernel/sc_time.h>

#include "models/core/error.h"
#include "models/core/time.h"

namespace twinbed {

// The kernel keeps its default resolution of 1 ps, so both types count the same unit.

inline Time from_kernel(const sc_core::sc_time& time) { return {static_cast<std::int64_t>(time.value())}; }

inline sc_core::sc_time to_kernel(Time time) {
    if (time < Time{}) throw ModelError("a negative delay cannot be given to the SystemC kernel");
    return sc_core::sc_time::from_value(time.ps);
}

}  // namespace twinbed
