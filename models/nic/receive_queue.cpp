#include "models/nic/receive_queue.h"

namespace twinbed::nic {

ReceiveQueue::ReceiveQueue(Scope* nic, const std::string& name, pcie::Requester& bus, const Setup& setup,
                           std::int64_t cache_size, std::function<void(Time)> fetched)
    : name(name),
      setup(setup),
      bus_(bus),
      cache_size_(cache_size),
      fetched_(std::move(fetched)),
      channel_(nic, bus, {[this](Time now) { land(now); }}),
      packets_(nic, name + "_packets", "Frames given a buffer of this queue"),
      bytes_(nic, name + "_bytes", "Their bytes"),
      level_(nic, name + ".level", 32, "Buffers that are filled, and not posted again") {
    bus.watch(setup.doorbell_record, doorbell_record_size, [this](Time now) { read_doorbell(now); });
}

void ReceiveQueue::read_doorbell(Time now) {
    std::array<std::uint8_t, doorbell_record_size> raw{};
    bus_.read(now, setup.doorbell_record, raw);
    posted_ = std::max(posted_, static_cast<std::int64_t>(load_little<8>(raw.data())));
    level_.set(now, std::max<std::int64_t>(used_ + setup.rings.entries - posted_, 0));
    prefetch(now);
}

std::uint64_t ReceiveQueue::address_of(std::int64_t number) const {
    return setup.rings.descriptors + setup.rings.slot_of(number) * ReceiveDescriptor::size;
}

void ReceiveQueue::prefetch(Time now) {
    constexpr std::int64_t batch = 32;  // one read of 512 bytes
    const bool goes_round = setup.when_empty == WhenEmpty::overwrite && posted_ > 0;
    while (true) {
        const std::int64_t available = goes_round ? batch : posted_ - requested_;
        dry_ = available == 0;
        if (dry_ || requested_ - used_ + batch > cache_size_) return;
        const std::int64_t count = std::min({available, batch, setup.rings.entries - setup.rings.slot_of(requested_)});
        fetches_.push() = count;
        const std::uint64_t address = address_of(std::exchange(requested_, requested_ + count));
        channel_.start(now, {{pcie::Command::read, address, count * ReceiveDescriptor::size}});
    }
}

void ReceiveQueue::land(Time now) {
    raw_.resize(fetches_.take() * ReceiveDescriptor::size);
    bus_.read(now, address_of(used_ + static_cast<std::int64_t>(cache_.size())), raw_);
    for (std::size_t at = 0; at < raw_.size(); at += ReceiveDescriptor::size)
        cache_.push() = ReceiveDescriptor::decode(&raw_[at]);
    has_timed_out = false;
    fetched_(now);
}

std::pair<ReceiveDescriptor, Completion> ReceiveQueue::take(Time now, std::int64_t length) {
    const ReceiveDescriptor descriptor = cache_.take();
    const std::int64_t number = used_++;
    ++packets_;
    bytes_ += length;
    level_.set(now, used_ + setup.rings.entries - posted_);
    prefetch(now);
    return {descriptor, {number, number, length, 0, {}, Completion::owner_of(number, setup.rings.entries)}};
}

}  // namespace twinbed::nic
