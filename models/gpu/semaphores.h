#pragma once

#include "models/pcie/channel.h"

namespace twinbed::gpu {

/// A ring of semaphores in pinned host memory, through which a kernel hands records to the CPU. Each is FREE or READY.
/// They lie in the memory of the side that polls, because a read across PCIe is slow.
class Semaphores {
public:
    static constexpr std::int64_t record_size = 40;
    static constexpr std::int64_t spacing = 64;
    using Record = std::array<std::uint8_t, record_size>;

    /// `count` times `spacing` bytes of zeros lie at `address`.
    Semaphores(Memory& memory, std::uint64_t address, std::int64_t count)
        : memory_(memory), address_(address), count_(count) {}

    /// All take a running number, which goes round the ring. This writes across PCIe, without looking first.
    void publish(Time now, pcie::Poster& gpu, std::int64_t number, const Record& record) const;
    bool is_ready(std::int64_t number) const;
    Record record(std::int64_t number) const;
    void free(Time now, std::int64_t number);

    std::int64_t count() const { return count_; }
    void watch(std::function<void(Time)> changed) { memory_.watch(address_, count_ * spacing, std::move(changed)); }

private:
    std::uint64_t address_of(std::int64_t number) const { return address_ + number % count_ * spacing; }

    Memory& memory_;
    std::uint64_t address_;
    std::int64_t count_;
};

}  // namespace twinbed::gpu
