#pragma once

#include <cstddef>

namespace twinbed {

/// Memory for pools, which is never freed. It starts at a cache line, and once there is much of it, it lies in huge
/// pages: with many devices, the processor would otherwise spend much of its time translating addresses.
void* allocate_for_good(std::size_t bytes);

/// Moves what has been allocated in the usual way into huge pages too, where the system can.
void move_heap_to_huge_pages();

}  // namespace twinbed
