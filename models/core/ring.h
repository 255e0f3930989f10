#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace twinbed {

/// A queue that seldom allocates once it has reached its working size, unlike std::deque. A push may move its items.
template <class T>
class Ring {
public:
    bool empty() const { return begin_ == end_; }
    std::uint64_t size() const { return end_ - begin_; }
    T& front() { return slots_[begin_ & mask_]; }
    const T& front() const { return slots_[begin_ & mask_]; }

    T& back() { return slots_[(end_ - 1) & mask_]; }
    T& operator[](std::uint64_t index) { return slots_[(begin_ + index) & mask_]; }

    /// Returns the new slot for the caller to fill. It may hold the remains of an earlier item.
    T& push() {
        if (size() > mask_ || end_ == review_at_) [[unlikely]]
            resize();
        return slots_[end_++ & mask_];
    }

    void pop() { ++begin_; }

    /// Pops the front item, and returns it.
    T take() { return std::move(slots_[begin_++ & mask_]); }

private:
    /// It also shrinks now and then, or a burst long ago would have it sweep through the cache for ever.
    [[gnu::noinline]] void resize() {
        constexpr std::uint64_t pushes_per_review = 1024;
        review_at_ = end_ + pushes_per_review + size();
        const std::uint64_t wanted = std::max<std::uint64_t>(std::bit_ceil(size()) * 2, 4);
        if (size() <= mask_ && wanted * 4 > slots_.size()) return;
        std::vector<T> other(wanted);
        const std::uint64_t mask = other.size() - 1;
        for (std::uint64_t index = begin_; index != end_; ++index)
            other[index & mask] = std::move(slots_[index & mask_]);
        slots_ = std::move(other);
        mask_ = mask;
    }

    std::vector<T> slots_ = std::vector<T>(4);
    std::uint64_t mask_ = 3;
    std::uint64_t begin_ = 0;
    std::uint64_t end_ = 0;
    std::uint64_t review_at_ = 0;
};

}  // namespace twinbed
