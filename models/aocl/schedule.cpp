#include "models/aocl/schedule.h"

#include <algorithm>

#include "models/core/quantity.h"

namespace twinbed::aocl {
namespace {

std::int64_t interval_of(const Loop& loop, const Launch& launch, bool has_accumulators) {
    // A work-item finishes one trip before it starts the next, and the others fill the gaps.
    if (launch.is_ndrange) return divide_up(loop.latency, divide_up(launch.items, launch.lanes));
    return has_accumulators ? loop.accumulating_ii : loop.ii;
}

}  // namespace

Schedule schedule(const Launch& launch, bool has_accumulators) {
    const std::size_t count = launch.loops.size();
    Schedule result{.ii = std::vector<std::int64_t>(count)};
    std::vector<double> inside(count + 1);  // the cycles of the loops in each loop, and first in the kernel itself
    double most = 0;
    for (std::size_t number = count; number-- > 0;) {
        const Loop& loop = launch.loops[number];
        result.ii[number] = interval_of(loop, launch, has_accumulators);
        if (loop.trips == 0) continue;
        const auto trips = static_cast<double>(loop.trips);
        const double own = trips * static_cast<double>(result.ii[number]);
        if (own > most) most = own, result.slowest = static_cast<int>(number);
        // Unrolling copies the inner loops, and the copies run side by side.
        const double cycles = std::max(own, inside[number + 1] * trips / static_cast<double>(loop.iterations));
        // One work-item takes its loops in turn. Many are in all of them at once.
        double& around = inside[loop.parent + 1];
        around = launch.is_ndrange ? std::max(around, cycles) : around + cycles;
    }
    double cycles = std::max(inside[0], static_cast<double>(launch.items)) / static_cast<double>(launch.lanes);
    for (const Stream& stream : launch.streams) cycles = std::max(cycles, static_cast<double>(stream.words));
    result.cycles = static_cast<Cycle>(std::ceil(std::min(cycles, 1e18)));
    return result;
}

}  // namespace twinbed::aocl
