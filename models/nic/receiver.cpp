#include "models/nic/receiver.h"

#include <fmt/core.h>

namespace twinbed::nic {
namespace {

/// The low bits of the hash select an entry of a table, which the queues fill in turn.
constexpr std::uint32_t indirection_size = 512;

ethernet::MacAddress destination_of(const PacketData& frame) {
    return load_big<6>(frame.head() + ethernet::frame::destination);
}

}  // namespace

Receiver::Receiver(ethernet::Station* port, pcie::Requester& bus)
    : Block(port),
      port_(*port),
      bus_(bus),
      channel_(port, bus, {[this](Time now) { land(now); }, [this](Time now) { end_write(now); }}) {
    shares_state();
}

ReceiveQueue& Receiver::add_queue(const ReceiveQueue::Setup& setup) {
    bus_.require_route(pcie::Command::write, setup.rings.completions);
    bus_.require_route(pcie::Command::read, setup.rings.descriptors);
    return queues_.emplace_back(this, fmt::format("rx{}", queues_.size()), bus_, setup, *cache_size_,
                                [this](Time now) { serve(now.ps); });
}

void Receiver::add_rule(Rule rule) {
    std::erase_if(rules_, [&](const Rule& earlier) { return earlier.udp_port == rule.udp_port; });
    const auto place = rule.udp_port ? rules_.begin() : rules_.end();
    rules_.insert(place, std::move(rule));
}

const Receiver::Rule* Receiver::match(const PacketData& frame, const FlowKey& key) const {
    const ethernet::MacAddress destination = destination_of(frame);
    if (destination != port_.mac() && !ethernet::is_group(destination) && !*promiscuous_) return nullptr;
    const auto rule =
        std::ranges::find_if(rules_, [&](const Rule& one) { return !one.udp_port || one.udp_port == key.udp_port; });
    return rule == rules_.end() ? nullptr : &*rule;
}

void Receiver::accept(Time now, Packet frame) {
    const FlowKey key = read_flow_key(frame->bytes());
    const Rule* rule = match(*frame, key);
    if (!rule) [[unlikely]]
        return miss(now, std::move(frame));
    if (!buffer_.admit(now, frame)) [[unlikely]]
        return blame_backlog(now);
    const ethernet::MacAddress destination = destination_of(*frame);
    Counter& group = destination == ethernet::broadcast ? broadcast_ : multicast_;
    ++(ethernet::is_group(destination) ? group : unicast_);
    const std::uint32_t hash = hash_(key.hashed());
    waiting_.push() = {std::move(frame), rule->queues[hash % indirection_size % rule->queues.size()], hash, now};
    if (waiting_.size() == 1) serve(now.ps);
}

void Receiver::blame_backlog(Time now) {
    if (waiting_.empty() && !link_busy_) return;  // the frame is longer than the whole buffer
    if (link_busy_) return channel_.blame_limit();
    if (now <= free_at_) return engine_.blame();
    ReceiveQueue& queue = *waiting_.front().queue;
    if (!queue.is_dry()) return queue.channel().blame_limit();
    if (queue.consumer) queue.consumer->blame();
}

void Receiver::miss(Time now, Packet frame) {
    const ethernet::MacAddress destination = destination_of(*frame);
    const bool is_arp = load_big<2>(frame->head() + ethernet::frame::type) == ethernet::frame::arp_type;
    if (is_arp || ethernet::is_group(destination)) return left_to_host_.deliver(std::move(frame));
    const std::optional<std::uint16_t> udp_port = read_flow_key(frame->bytes()).udp_port;
    missed_(now, std::move(frame), [&] {
        if (destination != port_.mac() && !*promiscuous_) {
            return fmt::format("Frames came for the MAC address {}, and this NIC has {}. Send to that, or set {}.",
                               ethernet::format_mac(destination), ethernet::format_mac(port_.mac()),
                               promiscuous_.path());
        }
        return fmt::format(
            "No flow rule matched frames {}. Start the step that receives them first, and check its port.",
            udp_port ? fmt::format("for UDP port {}", *udp_port) : "that were not UDP over IPv4");
    });
}

void Receiver::serve(Cycle cycle) {
    const Time now{cycle};
    while (!waiting_.empty() && !link_busy_) {
        if (now < free_at_) return timer_.set(free_at_.ps);
        ReceiveQueue& queue = *waiting_.front().queue;
        if (!queue.has_buffer() && waits_for_buffer(now, queue)) return;
        if (give_up_at_) timer_.cancel();
        give_up_at_.reset();
        Waiting head = waiting_.take();
        free_at_ = now + packet_time_;
        engine_.use(now, free_at_, true);
        if (head.frame->followed) engine_.credit(packet_time_.ps);
        if (queue.has_buffer()) {
            write(now, head);
        } else {
            drop(now, head);
        }
    }
}

bool Receiver::waits_for_buffer(Time now, ReceiveQueue& queue) {
    if (!queue.is_dry()) return true;
    if (queue.setup.when_empty != ReceiveQueue::WhenEmpty::wait || queue.has_timed_out) return false;
    if (!give_up_at_) give_up_at_ = now + *delay_drop_;
    queue.has_timed_out = now >= *give_up_at_;
    if (!queue.has_timed_out) timer_.set(give_up_at_->ps);
    return !queue.has_timed_out;
}

void Receiver::drop(Time now, Waiting& head) {
    if (head.queue->consumer) head.queue->consumer->blame();
    buffer_.release(now);
    out_of_buffer_(now, std::move(head.frame), [&] {
        return fmt::format(
            "Queue {} had no buffer, because its consumer read more slowly than frames came. Make the consumer faster "
            "(for a GPU, also by a shorter window or a batch), "
            "spread more flows over more queues, or for bursts use a ring of more than {} entries.",
            head.queue->name, head.queue->setup.rings.entries);
    });
}

void Receiver::write(Time now, Waiting& head) {
    if (head.queue->would_overwrite()) [[unlikely]] {
        if (head.queue->consumer) head.queue->consumer->blame();
        overwritten_.raise(now, [&] {
            return fmt::format(
                "The cyclic ring of queue {} came round before its consumer had read it, so frames were replaced and "
                "no drop was counted. Make the consumer faster, or the ring longer.",
                head.queue->name);
        });
    }
    const std::int64_t size = head.frame->size();
    auto [buffer, completion] = head.queue->take(now, size);
    completion.hash = head.hash;
    completion.timestamp = now;
    if (size > buffer.length) [[unlikely]] {
        completion.length = 0;
        too_long_(now, std::move(head.frame), [&, room = buffer.length] {
            return fmt::format("Frames of {} bytes came for buffers of {}. Use longer buffers.", size, room);
        });
    } else if (head.frame->timed > 0) {
        head.frame->count_as_waiting(now - head.arrived);
        buffered_.pass(*head.frame, now);
        head.frame->taken = now;
    }
    const std::uint64_t completion_address = head.queue->setup.rings.completion(completion.number);
    writing_.push() = {std::move(head.frame), buffer.address, completion_address, completion};
    link_busy_ = true;
    write_began_ = now;
    channel_.start(now, {{pcie::Command::write, buffer.address, completion.length},
                         {pcie::Command::write, completion_address, Completion::size}});
}

void Receiver::end_write(Time now) {
    if (!waiting_.empty()) stalled_ += now - std::max(write_began_, waiting_.front().arrived);
    link_busy_ = false;
    buffer_.release(now);
    serve(now.ps);
}

void Receiver::land(Time now) {
    Writing done = writing_.take();
    if (done.frame) {
        bus_.write(now, done.address, done.frame->bytes());
        if (done.frame->timed > 0) written_.pass(*done.frame, now);
        done.frame->timed = 0;
        delivered_.deliver(std::move(done.frame));
    }
    bus_.write(now, done.completion_address, done.completion.encode());
}

}  // namespace twinbed::nic
