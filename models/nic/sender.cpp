#include "models/nic/sender.h"

#include <fmt/core.h>

#include "models/ethernet/udp.h"

namespace twinbed::nic {
namespace {

constexpr std::int64_t doorbell_spacing = 256;

std::uint64_t descriptor_address(const SendQueue& queue, std::int64_t number) {
    return queue.rings.descriptors + queue.rings.slot_of(number) * SendDescriptor::size;
}

}  // namespace

Sender::Sender(ethernet::Station* port, pcie::Requester& bus)
    : Block(port),
      port_(*port),
      bus_(bus),
      descriptor_channel_(port, bus, {[this](Time now) { land_descriptors(now); }}),
      frame_channel_(port, bus, {[this](Time now) { land_frame(now); }}),
      completions_(port, bus) {}

SendQueue& Sender::add_queue(const Rings& rings, std::uint64_t doorbells) {
    bus_.require_route(pcie::Command::read, rings.descriptors);
    bus_.require_route(pcie::Command::write, rings.completions);
    const std::size_t number = queues_.size();
    return queues_.emplace_back(this, fmt::format("tx{}", number), rings, doorbells + number * doorbell_spacing);
}

void Sender::ring_doorbell(Transfer& transfer) {
    if (transfer.command == Transfer::Command::read) return std::fill(transfer.data.begin(), transfer.data.end(), 0);
    const std::size_t number = transfer.address / doorbell_spacing;
    if (number >= queues_.size() || transfer.address % doorbell_spacing != 0 || transfer.data.size() != 8) {
        return invalid_.raise(transfer.time, [&] {
            return fmt::format("A write at offset {:#x} of the BAR met no doorbell. Write 8 bytes to that of a queue.",
                               transfer.address);
        });
    }
    SendQueue& queue = queues_[number];
    queue.posted = std::max(queue.posted, static_cast<std::int64_t>(load_little<8>(transfer.data.data())));
    queue.level.set(transfer.time, queue.posted - queue.sent);
    fetch_descriptors(transfer.time, queue);
}

void Sender::fetch_descriptors(Time now, SendQueue& queue) {
    constexpr std::int64_t batch = 16;
    constexpr std::int64_t most_ahead = 512;  // enough for short frames at line rate
    while (queue.requested < queue.posted && queue.requested - queue.sent + batch <= most_ahead) {
        const std::int64_t to_the_end = queue.rings.entries - queue.rings.slot_of(queue.requested);
        const std::int64_t count = std::min({queue.posted - queue.requested, batch, to_the_end});
        fetches_.push() = {&queue, count};
        descriptor_channel_.start(
            now, {{pcie::Command::read, descriptor_address(queue, queue.requested), count * SendDescriptor::size}});
        queue.requested += count;
    }
}

void Sender::land_descriptors(Time now) {
    const Fetch fetch = fetches_.take();
    for (std::int64_t index = 0; index < fetch.count; ++index)
        described_.push() = {fetch.queue, read_descriptor(now, *fetch.queue), {}};
    read_frames(now);
}

SendDescriptor Sender::read_descriptor(Time now, SendQueue& queue) {
    SendDescriptor::Raw raw{};
    bus_.read(now, descriptor_address(queue, queue.fetched), raw);
    SendDescriptor descriptor = SendDescriptor::decode(raw.data());
    if (descriptor.number > queue.fetched) {
        overrun_.raise(now, [&] {
            return fmt::format(
                "Queue {} was given more than its {} descriptors, so frames were skipped and others sent twice. Wait "
                "for completions before posting more.",
                queue.name, queue.rings.entries);
        });
    }
    if (descriptor.length < ethernet::frame::header_size || descriptor.length > port_.longest_frame()) {
        invalid_.raise(now, [&] {
            return fmt::format("A frame of {} bytes was not sent. Keep frames between 14 bytes and what {} allows.",
                               descriptor.length, port_.mtu().path());
        });
        descriptor.length = 0;
    }
    descriptor.number = queue.fetched++;
    return descriptor;
}

void Sender::read_frames(Time now) {
    while (!described_.empty() && buffered_ < *buffer_size_) {
        const SendDescriptor descriptor = (reading_.push() = described_.take()).descriptor;
        buffered_ += descriptor.length;
        frame_channel_.start(now, {{pcie::Command::read, descriptor.address, descriptor.length}});
    }
}

void Sender::land_frame(Time now) {
    Job job = reading_.take();
    ++job.queue->read;
    if (job.descriptor.length == 0) return complete(now, job);
    job.frame = made_.make(now, job.descriptor.length);
    bus_.read(now, job.descriptor.address, job.frame->bytes());
    if (job.descriptor.wants_checksums) ethernet::fill_checksums(job.frame->bytes());
    if (job.frame->size() < ethernet::frame::least_size) job.frame->resize(ethernet::frame::least_size);
    ready_.push() = std::move(job);
    if (ready_.size() == 1) port_.plan_sending(now);
}

Packet Sender::take_next(Time now) {
    Job job = ready_.take();
    ++job.queue->packets;
    if (!ethernet::is_group(load_big<6>(job.frame->head() + ethernet::frame::destination))) ++unicast_;
    complete(now, job);
    return std::move(job.frame);
}

void Sender::complete(Time now, const Job& job) {
    SendQueue& queue = *job.queue;
    ++queue.sent;
    queue.last_sent = now;
    queue.level.set(now, queue.posted - queue.sent);
    if (job.descriptor.wants_completion) {
        const std::int64_t number = queue.completions++;
        const Completion entry{number,
                               job.descriptor.number,
                               job.descriptor.length,
                               0,
                               now,
                               Completion::owner_of(number, queue.rings.entries)};
        completions_.post(now, queue.rings.completion(number), entry.encode());
    }
    buffered_ -= job.descriptor.length;
    fetch_descriptors(now, queue);
    read_frames(now);
}

}  // namespace twinbed::nic
