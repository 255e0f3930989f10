#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace twinbed {

/// A queue that stops allocating once it has reached its working size. Each item keeps the number that it was given
/// when pushed, counting from 0.
template <class T>
class Ring {
public:
    bool empty() const { return begin_ == end_; }
    std::uint64_t size() const { return end_ - begin_; }
    std::uint64_t begin_number() const { return begin_; }
    std::uint64_t end_number() const { return end_; }

    T& operator[](std::uint64_t number) { return slots_[number & mask_]; }
    const T& operator[](std::uint64_t number) const { return slots_[number & mask_]; }
    T& front() { return (*this)[begin_]; }
    const T& front() const { return (*this)[begin_]; }

    /// Returns the new slot for the caller to fill. It may hold the remains of an earlier item.
    T& push() {
        if (size() > mask_) [[unlikely]]
            grow();
        return (*this)[end_++];
    }

    void pop() { ++begin_; }
    void pop_until(std::uint64_t number) { begin_ = number; }

private:
    [[gnu::noinline]] void grow() {
        std::vector<T> larger(slots_.size() * 2);
        const std::uint64_t mask = larger.size() - 1;
        for (std::uint64_t number = begin_; number != end_; ++number)
            larger[number & mask] = std::move((*this)[number]);
        slots_ = std::move(larger);
        mask_ = mask;
    }

    std::vector<T> slots_ = std::vector<T>(4);
    std::uint64_t mask_ = 3;
    std::uint64_t begin_ = 0;
    std::uint64_t end_ = 0;
};

}  // namespace twinbed
