#pragma once

#include "models/nic/nic.h"
#include "tb/workloads/dma_memory.h"
#include "tb/workloads/thread.h"

// Software's side of a NIC's rings, for the CPU or for a kernel on a GPU. All are made before the run.

namespace twinbed::nic {

class CompletionQueue {
public:
    CompletionQueue(DmaBuffer buffer, std::int64_t entries) : buffer_(buffer), entries_(entries) {}

    /// Whether this many new entries are there.
    bool has(std::int64_t count = 1) const;

    /// That of the next entry, or never.
    Time next_timestamp() const { return has() ? entry(consumed_).timestamp : Time::never(); }

    /// Whether the NIC has come round since this entry was taken.
    bool was_replaced(const Completion& taken) const { return entry(taken.number).number != taken.number; }

    /// If the NIC has come round and replaced entries, it goes on with the oldest that is left.
    std::optional<Completion> next();

    /// The entries that next() has found replaced.
    std::int64_t skipped() const { return skipped_; }

    std::uint64_t bus_address() const { return buffer_.bus_address; }
    void watch(std::function<void(Time)> written) const {
        buffer_.memory->watch(buffer_.address, entries_ * Completion::size, std::move(written));
    }

private:
    Completion entry(std::int64_t number) const;

    DmaBuffer buffer_;
    std::int64_t entries_;
    std::int64_t consumed_ = 0;
    std::int64_t skipped_ = 0;
};

/// Frames and completions lie where their consumer runs. The descriptors never change, and lie on the host.
class ReceiveRing : Pinned {
public:
    struct Setup {
        std::int64_t entries;
        ReceiveQueue::WhenEmpty when_empty;
        gpu::Gpu* gpu;  ///< null for the CPU
    };

    ReceiveRing(Nic& nic, const Setup& setup);

    /// Posts every buffer.
    void open(Time now);

    /// Adds the completions of up to `most` new frames to a batch.
    void take(std::vector<Completion>& batch, std::int64_t most);

    /// The frame of a completion. It is valid until the next call.
    std::span<const std::uint8_t> read(const Completion& completion);

    /// Gives the buffers of these frames back to the NIC.
    void release(Time now, std::span<const Completion> done);

    /// Its frames are those of the job whose critical path is being followed.
    void follow(Nic& nic) const;

    CompletionQueue& completions() { return completions_; }
    const CompletionQueue& completions() const { return completions_; }
    ReceiveQueue& queue() { return queue_; }

    /// Such as "nic_rx0", for the names of what serves it.
    const std::string& label() const { return label_; }

private:
    std::uint64_t offset_of(std::int64_t descriptor) const { return (descriptor & (setup_.entries - 1)) * slot_size_; }

    Setup setup_;
    std::int64_t slot_size_;
    DmaBuffer slots_;
    CompletionQueue completions_;
    DmaBuffer descriptors_;
    DmaBuffer doorbell_;
    ReceiveQueue& queue_;
    std::string label_;
    std::int64_t posted_ = 0;
    std::vector<std::uint8_t> frame_;
};

class SendRing : Pinned {
public:
    /// Each of the two rings lies on a GPU, or if that is null on the host.
    SendRing(Nic& nic, std::int64_t entries, gpu::Gpu* descriptors_on, gpu::Gpu* completions_on);

    /// Writes the next descriptor, whether or not there is room. Its number is filled in.
    void post(SendDescriptor descriptor);
    void ring_doorbell(Time now, pcie::Poster& from) const { from.post_word(now, queue_.doorbell, posted_); }

    /// Reads the new completions, and returns how many there were.
    std::int64_t poll();

    std::int64_t posted() const { return posted_; }

    /// How many descriptors the completions that were polled have confirmed.
    std::int64_t confirmed() const { return confirmed_; }

    const CompletionQueue& completions() const { return completions_; }

    /// What the NIC has really done, which software cannot see. It is for findings and metrics.
    const SendQueue& truth() const { return queue_; }

private:
    DmaBuffer descriptors_;
    CompletionQueue completions_;
    SendQueue& queue_;
    std::int64_t posted_ = 0;
    std::int64_t confirmed_ = 0;
};

/// Receive rings, and the rule that spreads frames over them.
class ReceiveRings : public std::deque<ReceiveRing> {
public:
    ReceiveRings(Nic& nic, int count, const ReceiveRing::Setup& setup);

    /// Posts the buffers, waits until the NIC has some of each ring, and adds the rule. Without a port, it takes all.
    void open(Thread& thread, std::optional<std::uint16_t> udp_port);

private:
    Nic& nic_;
};

/// Waits until the frames that are under way have come and `has_work` is false. It gives up on traffic that goes on.
void drain(Thread& thread, const Nic& nic, const std::function<bool()>& has_work);

/// The values of a setting for ReceiveQueue::WhenEmpty, and what one of them means.
Allowed when_empty_words();
ReceiveQueue::WhenEmpty read_when_empty(const std::string& word);

}  // namespace twinbed::nic
