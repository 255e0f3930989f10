#pragma once

#include "models/nic/rings.h"
#include "models/pcie/channel.h"

namespace twinbed::nic {

/// The NIC's side of one receive ring. It fetches the posted descriptors ahead of the frames that need them.
class ReceiveQueue : Pinned {
public:
    /// What happens to a frame when software has posted no buffer.
    enum class WhenEmpty { drop, wait, overwrite };

    struct Setup {
        Rings rings;
        std::uint64_t doorbell_record = 0;
        WhenEmpty when_empty = WhenEmpty::drop;
    };

    /// `fetched` runs whenever descriptors have come.
    ReceiveQueue(Scope* nic, const std::string& name, pcie::Requester& bus, const Setup& setup, std::int64_t cache_size,
                 std::function<void(Time)> fetched);

    bool has_buffer() const { return !cache_.empty(); }

    /// Whether it is software that holds the descriptors up, and not PCIe.
    bool is_dry() const { return dry_; }

    /// Whether the next buffer still holds a frame that software has not read.
    bool would_overwrite() const { return used_ >= posted_; }

    /// Returns the next buffer, and the entry that will complete it.
    std::pair<ReceiveDescriptor, Completion> take(Time now, std::int64_t length);

    pcie::Channel& channel() { return channel_; }

    const std::string name;
    const Setup setup;

    /// What reads the queue, and so is to blame when it has no buffer. The driver may say.
    Resource* consumer = nullptr;

    /// Set once a frame has waited for a buffer in vain. Later ones do not wait, until a buffer has come.
    bool has_timed_out = false;

private:
    void read_doorbell(Time now);
    void prefetch(Time now);
    void land(Time now);
    std::uint64_t address_of(std::int64_t number) const;

    pcie::Requester& bus_;
    std::int64_t cache_size_;
    std::function<void(Time)> fetched_;
    pcie::Channel channel_;
    Counter packets_;
    Counter bytes_;
    Probe level_;

    // Counts of descriptors, each at most the one before.
    std::int64_t posted_ = 0;
    std::int64_t requested_ = 0;
    std::int64_t used_ = 0;
    Ring<std::int64_t> fetches_;
    Ring<ReceiveDescriptor> cache_;
    std::vector<std::uint8_t> raw_;
    bool dry_ = true;
};

}  // namespace twinbed::nic
