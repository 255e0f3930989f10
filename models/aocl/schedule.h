#pragma once

#include "models/aocl/launch.h"
#include "models/core/time.h"

namespace twinbed::aocl {

/// How a run of a kernel would go through its pipeline, if the memory kept up.
struct Schedule {
    Cycle cycles = 0;              ///< from the first trip's start to the last one's, inclusive
    std::vector<std::int64_t> ii;  ///< of each loop
    int slowest = -1;              ///< the loop that takes most cycles, if there is any
};

Schedule schedule(const Launch& launch, bool has_accumulators);

}  // namespace twinbed::aocl
