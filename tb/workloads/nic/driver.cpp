#include "tb/workloads/nic/driver.h"

namespace twinbed::nic {
namespace {

/// The matrix service has slots of 8,192 bytes. The CPU's are a page, and both grow with the MTU.
std::int64_t slot_size_for(const Nic& nic, bool on_gpu) {
    const std::int64_t unit = on_gpu ? 8_KiB : 4_KiB;
    return divide_up(nic.longest_frame(), unit) * unit;
}

CompletionQueue make_completions(Nic& nic, gpu::Gpu* gpu, std::int64_t entries) {
    return {allocate_for_dma(nic.endpoint(), gpu, entries * Completion::size, "a completion queue"), entries};
}

}  // namespace

Completion CompletionQueue::entry(std::int64_t number) const {
    Completion::Raw raw;
    buffer_.memory->read(buffer_.address + (number & (entries_ - 1)) * Completion::size, raw);
    return Completion::decode(raw.data());
}

bool CompletionQueue::has(std::int64_t count) const {
    const std::int64_t number = consumed_ + std::min(count, entries_) - 1;
    const Completion found = entry(number);
    return found.owner == Completion::owner_of(number, entries_) || found.number > number;
}

std::optional<Completion> CompletionQueue::next() {
    Completion found = entry(consumed_);
    while (found.number > consumed_) {
        const std::int64_t oldest = found.number - entries_ + 1;
        skipped_ += oldest - std::exchange(consumed_, oldest);
        found = entry(consumed_);
    }
    if (found.owner != Completion::owner_of(consumed_, entries_)) return std::nullopt;
    ++consumed_;
    return found;
}

ReceiveRing::ReceiveRing(Nic& nic, const Setup& setup)
    : setup_(setup),
      slot_size_(slot_size_for(nic, setup.gpu != nullptr)),
      slots_(allocate_for_dma(nic.endpoint(), setup.gpu, setup.entries * slot_size_, "a receive ring")),
      completions_(make_completions(nic, setup.gpu, setup.entries)),
      descriptors_(allocate_for_dma(nic.endpoint(), nullptr, setup.entries * ReceiveDescriptor::size, "descriptors")),
      doorbell_(allocate_for_dma(nic.endpoint(), nullptr, doorbell_record_size, "a doorbell record")),
      queue_(nic.receiver().add_queue({{setup.entries, descriptors_.bus_address, completions_.bus_address()},
                                       doorbell_.bus_address,
                                       setup.when_empty})),
      label_(nic.path() + "_" + queue_.name) {}

void ReceiveRing::open(Time now) {
    for (std::int64_t slot = 0; slot < setup_.entries; ++slot) {
        const ReceiveDescriptor descriptor{slots_.bus_address + offset_of(slot), slot_size_};
        descriptors_.memory->write(descriptors_.address + slot * ReceiveDescriptor::size, descriptor.encode());
    }
    posted_ = setup_.entries;
    doorbell_.memory->store(now, doorbell_.address, bytes_of(std::span(&posted_, 1)));
}

void ReceiveRing::follow(Nic& nic) const {
    nic.endpoint().root().follow(slots_.bus_address);
    if (queue_.consumer) queue_.consumer->dedicate();
}

void ReceiveRing::take(std::vector<Completion>& batch, std::int64_t most) {
    for (std::int64_t taken = 0; taken < most; ++taken) {
        const std::optional<Completion> completion = completions_.next();
        if (!completion) return;
        batch.push_back(*completion);
    }
}

std::span<const std::uint8_t> ReceiveRing::read(const Completion& completion) {
    frame_.resize(completion.length);
    slots_.memory->read(slots_.address + offset_of(completion.descriptor), frame_);
    return frame_;
}

void ReceiveRing::release(Time now, std::span<const Completion> done) {
    if (done.empty()) return;
    // Nothing reads a released buffer, so the simulator need not keep it. A cyclic ring may have refilled it, though.
    if (setup_.when_empty != ReceiveQueue::WhenEmpty::overwrite) {
        for (const Completion& one : done) slots_.memory->clear(slots_.address + offset_of(one.descriptor), slot_size_);
    }
    // Drivers post in batches, which spares the NIC a read for each descriptor.
    const std::int64_t could_post = done.back().descriptor + 1 + setup_.entries;
    if (could_post - posted_ < std::min<std::int64_t>(32, setup_.entries / 4)) return;
    posted_ = could_post;
    if (setup_.gpu) return setup_.gpu->poster().post_word(now, doorbell_.bus_address, posted_);
    doorbell_.memory->store(now, doorbell_.address, bytes_of(std::span(&posted_, 1)));
}

SendRing::SendRing(Nic& nic, std::int64_t entries, gpu::Gpu* descriptors_on, gpu::Gpu* completions_on)
    : descriptors_(allocate_for_dma(nic.endpoint(), descriptors_on, entries * SendDescriptor::size, "a send ring")),
      completions_(make_completions(nic, completions_on, entries)),
      queue_(nic.add_send_queue({entries, descriptors_.bus_address, completions_.bus_address()})) {
    if (descriptors_on) descriptors_on->endpoint().requester().require_route(pcie::Command::write, queue_.doorbell);
}

void SendRing::post(SendDescriptor descriptor) {
    descriptor.number = posted_++;
    descriptors_.memory->write(descriptors_.address + queue_.rings.slot_of(descriptor.number) * SendDescriptor::size,
                               descriptor.encode());
}

std::int64_t SendRing::poll() {
    std::int64_t count = 0;
    for (; const std::optional<Completion> completion = completions_.next(); ++count)
        confirmed_ = completion->descriptor + 1;
    return count;
}

ReceiveRings::ReceiveRings(Nic& nic, int count, const ReceiveRing::Setup& setup) : nic_(nic) {
    for (int number = 0; number < count; ++number) emplace_back(nic, setup);
}

void ReceiveRings::open(Thread& thread, std::optional<std::uint16_t> udp_port) {
    for (ReceiveRing& ring : *this) ring.open(Simulation::now());
    do {
        thread.pause("open rings", 20_us);
    } while (!thread.stopping() &&
             !std::all_of(begin(), end(), [](ReceiveRing& ring) { return ring.queue().has_buffer(); }));
    Receiver::Rule rule{udp_port, {}};
    for (ReceiveRing& ring : *this) rule.queues.push_back(&ring.queue());
    nic_.receiver().add_rule(std::move(rule));
}

void drain(Thread& thread, const Nic& nic, const std::function<bool()>& has_work) {
    // Longer than any cable. What comes later than this is from a sender that has not stopped.
    const Time arrivals_end = Simulation::now() + 1_ms;
    std::int64_t seen = nic.frames_seen();
    for (Time pause = 1_us; !thread.stopping(); pause += Time{pause.ps / 8}) {
        const bool may_come = Simulation::now() < arrivals_end;
        if (!has_work() && (!may_come || Packet::in_flight() == 0)) return;
        // With no model at work, looking again would only keep the run from ending as stalled.
        if (has_work() && agenda.next_time() == Time::never())
            thread.wait(
                {"drain", nullptr, [&] { return !has_work(); }, [] { return "waits for its queues to be read"; }});
        thread.pause("drain", pause);
        if (std::exchange(seen, nic.frames_seen()) != seen && !may_come) return;
    }
}

Allowed when_empty_words() { return one_of({"drop", "wait", "overwrite"}); }

ReceiveQueue::WhenEmpty read_when_empty(const std::string& word) {
    const std::vector<std::string> words = when_empty_words().words;
    return static_cast<ReceiveQueue::WhenEmpty>(std::ranges::find(words, word) - words.begin());
}

}  // namespace twinbed::nic
