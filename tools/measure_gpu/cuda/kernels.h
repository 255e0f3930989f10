#pragma once

// Each function launches one kernel, and leaves any error for cudaGetLastError.

#include <cstddef>
#include <cstdint>

#include <cuda_runtime_api.h>

namespace twinbed {

void launch_empty(cudaStream_t stream);

/// Sets the flag to 1, at once.
void launch_signal(cudaStream_t stream, int* flag);

void launch_copy(cudaStream_t stream, float4* to, const float4* from, std::size_t count);

/// Follows a ring of addresses twice, past L1, and stores the cycles of the second round.
void launch_chase(cudaStream_t stream, const std::uint64_t* ring, std::int64_t* cycles);

}  // namespace twinbed
