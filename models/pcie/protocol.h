#pragma once

#include "models/core/param.h"

// What PCIe's packets cost, after the model of Neugebauer et al. (SIGCOMM 2018).

namespace twinbed::pcie {

inline constexpr int newest_generation = 5;
inline constexpr int most_lanes = 16;

/// Framing, link layer and header. Every address in a platform needs 64 bits.
inline constexpr std::int64_t request_overhead = 24;
inline constexpr std::int64_t completion_overhead = 20;

/// No request crosses a multiple of this.
inline constexpr std::int64_t request_boundary = 4096;

/// What a link carries in TLPs, each way, after line coding, acknowledgements, credit updates and clock compensation.
ByteRate tlp_rate(int generation, int lanes, std::int64_t mps);

/// How many TLPs of at most `largest` bytes, a power of two, a transfer takes. `head` of it lies before a boundary.
inline std::int64_t count_tlps(std::int64_t head, std::int64_t size, std::int64_t largest) {
    const int shift = __builtin_ctzll(largest);
    return ((head + largest - 1) >> shift) + ((size - head + largest - 1) >> shift);
}

/// For lanes and packet sizes.
inline Allowed power_of_two(Allowed range) {
    range.power_of_two = true;
    return range;
}

}  // namespace twinbed::pcie
