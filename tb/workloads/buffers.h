#pragma once

#include "tb/workloads/workload.h"

// Buffers move in chunks, so that a large one does not need a second copy on the host.

namespace twinbed {

inline constexpr std::int64_t buffer_chunk = 1_MiB;

/// `produce` fills each chunk in turn.
void fill_buffer(const NamedBuffer& buffer, const std::function<void(std::span<std::uint8_t>)>& produce);

/// `consume` gets each chunk in turn.
void scan_buffer(const NamedBuffer& buffer, const std::function<void(std::span<const std::uint8_t>)>& consume);

/// How many bytes differ between two buffers, over the size of the first.
std::int64_t count_differences(const NamedBuffer& first, const NamedBuffer& second);

}  // namespace twinbed
