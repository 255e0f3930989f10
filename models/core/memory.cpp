#include "models/core/memory.h"

#include <algorithm>

#include "models/core/quantity.h"

namespace twinbed {

std::optional<std::uint64_t> Allocator::allocate(std::int64_t size, std::uint64_t offset) {
    const std::int64_t rounded = divide_up(std::max<std::int64_t>(size, 1), alignment_) * alignment_;
    std::uint64_t start = base_ + offset;
    for (const auto& [from, to] : ranges_) {
        if (from < start + rounded) start = std::max(start, to);
    }
    if (start + rounded > base_ + size_) return std::nullopt;
    ranges_[start] = start + rounded;
    taken_ += rounded;
    return start;
}

std::int64_t Allocator::free(std::uint64_t address) {
    const auto size = static_cast<std::int64_t>(ranges_.at(address) - address);
    ranges_.erase(address);
    taken_ -= size;
    return size;
}

bool Allocator::holds(std::uint64_t address, std::uint64_t size) const {
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return false;
    const std::uint64_t end = std::prev(after)->second;
    return address <= end && size <= end - address;
}

}  // namespace twinbed
