#pragma once

#include "models/aocl/launch.h"
#include "models/core/quantity.h"

namespace twinbed::aocl {

/// A run of a single work-item whose one loop goes through arrays of `n` floats, with nothing carried between turns.
inline Launch streaming_launch(const std::string& kernel, const std::vector<std::uint64_t>& arrays, std::int64_t n,
                               std::int64_t unroll) {
    Launch launch{kernel};
    if (arrays.empty()) return launch;
    launch.loops = {{.place = "over n", .unroll = unroll, .iterations = n, .trips = divide_up(n, unroll)}};
    for (const std::uint64_t address : arrays) launch.streams.push_back({address, 4 * n, divide_up(4 * n, word_size)});
    return launch;
}

}  // namespace twinbed::aocl
