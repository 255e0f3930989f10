#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace twinbed {

/// A queue that stops allocating once it has reached its working size, which std::deque never does.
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
        if (size() > mask_) [[unlikely]]
            grow();
        return slots_[end_++ & mask_];
    }

    void pop() { ++begin_; }

    /// Pops the front item, and returns it.
    T take() { return std::move(slots_[begin_++ & mask_]); }

private:
    [[gnu::noinline]] void grow() {
        std::vector<T> larger(slots_.size() * 2);
        const std::uint64_t mask = larger.size() - 1;
        for (std::uint64_t index = begin_; index != end_; ++index)
            larger[index & mask] = std::move(slots_[index & mask_]);
        slots_ = std::move(larger);
        mask_ = mask;
    }

    std::vector<T> slots_ = std::vector<T>(4);
    std::uint64_t mask_ = 3;
    std::uint64_t begin_ = 0;
    std::uint64_t end_ = 0;
};

}  // namespace twinbed
