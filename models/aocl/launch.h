#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What one run of a kernel did, which is all that its time depends on. The ICD shares this header, so it stays plain.

namespace twinbed::aocl {

/// What a bank's port and a load or store unit move in one cycle.
inline constexpr std::int64_t word_size = 64;

/// A loop as the compiler has scheduled it. One that is unrolled completely is no loop.
struct Loop {
    std::string place;                 ///< such as "sum.cl:4"
    int parent = -1;                   ///< the loop around it, which comes earlier in the list
    std::int64_t unroll = 1;           ///< iterations in each trip through the pipeline
    std::int64_t ii = 1;               ///< cycles from one trip to the next
    std::int64_t accumulating_ii = 1;  ///< the same on a device that has float accumulators
    std::int64_t latency = 1;          ///< cycles that one trip takes
    std::string cause{};               ///< completes "II is above 1 because ..."
    std::int64_t iterations = 0;       ///< counted over the whole run
    std::int64_t trips = 0;
};

/// The loads from one buffer, or the stores to it.
struct Stream {
    std::uint64_t address = 0;
    std::int64_t size = 0;   ///< of the buffer
    std::int64_t words = 0;  ///< that reached the memory
};

struct Launch {
    std::string kernel;
    bool is_ndrange = false;  ///< its pipeline is filled with work-items, and not with the iterations of one
    std::int64_t items = 1;
    std::int64_t lanes = 1;   ///< work-items that enter together: SIMD width times compute units
    double fmax = 0;          ///< in Hz; 0 for the board's
    bool interleaved = true;  ///< false if the design forbids it
    std::vector<Loop> loops{};
    std::vector<Stream> streams{};
};

}  // namespace twinbed::aocl
