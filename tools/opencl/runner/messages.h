#pragma once

#include <array>
#include <cstdint>

#include "tools/opencl/runner/abi.h"

// What the ICD and the kernel runner send each other, one packet at a time.

namespace twinbed::opencl {

using Range = std::array<std::uint64_t, 3>;

enum class Space : std::uint32_t { value, global, local };

struct Job {
    static constexpr std::size_t value_bytes = 8192;

    struct Argument {
        Space space;
        std::uint64_t offset;  ///< in the board's memory, or in `values`
        std::uint64_t size;    ///< 0 for a null pointer
    };

    std::uint32_t kernel;
    std::uint32_t dimensions;
    Range global_offset;
    Range global_size;
    Range local_size;
    bool has_barriers;
    std::uint64_t private_bytes;
    std::uint32_t seconds;  ///< after which it is stopped; 0 for never
    std::uint32_t argument_count;
    std::array<Argument, twinbed_most_arguments> arguments;
    std::array<std::uint8_t, value_bytes> values;
};

struct Outcome {
    /// After any but the first, the runner has ended.
    enum class End : std::uint32_t { done, outside, signal, diverged, timed_out, lost };

    End end;
    int signal;
    TwinbedFault fault;
    Range item;  ///< the global id of the last work-item that ran
    std::array<TwinbedLoop, twinbed_most_loops> loops;
    std::array<std::array<std::uint64_t, 2>, twinbed_most_arguments> words;
};

}  // namespace twinbed::opencl
