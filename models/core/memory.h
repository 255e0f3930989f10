#pragma once

#include <functional>
#include <map>
#include <optional>

#include "models/core/sparse_memory.h"
#include "models/core/time.h"

namespace twinbed {

/// Hands out ranges of addresses, the lowest that fits first.
class Allocator {
public:
    Allocator(std::uint64_t base, std::int64_t size, std::int64_t alignment)
        : base_(base), size_(size), alignment_(alignment) {}

    /// Looks from `offset` after the base on.
    std::optional<std::uint64_t> allocate(std::int64_t size, std::uint64_t offset = 0);

    /// Returns the size of the range.
    std::int64_t free(std::uint64_t address);

    /// Whether all of a range lies inside one that was handed out.
    bool holds(std::uint64_t address, std::uint64_t size) const;

    std::int64_t size() const { return size_; }
    std::int64_t taken() const { return taken_; }

private:
    std::uint64_t base_;
    std::int64_t size_;
    std::int64_t alignment_;
    std::int64_t taken_ = 0;
    std::map<std::uint64_t, std::uint64_t> ranges_;  // start to end
};

/// A memory that software polls. A poller sleeps until its range is written, and so costs nothing while it waits.
class Memory : public SparseMemory {
public:
    /// `written` runs after each store() that touches the range.
    void watch(std::uint64_t address, std::int64_t size, std::function<void(Time)> written) {
        watches_.push_back({address, address + size, std::move(written)});
    }

    /// A write that pollers notice.
    void store(Time now, std::uint64_t address, std::span<const std::uint8_t> data) {
        write(address, data);
        for (const Watch& watch : watches_) {
            if (address < watch.end && watch.start < address + data.size()) watch.written(now);
        }
    }

private:
    struct Watch {
        std::uint64_t start;
        std::uint64_t end;
        std::function<void(Time)> written;
    };

    std::vector<Watch> watches_;
};

}  // namespace twinbed
