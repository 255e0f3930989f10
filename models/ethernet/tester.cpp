#include "models/ethernet/tester.h"

namespace twinbed::ethernet {
namespace {

const Models::Add<Tester> tester_model{
    "ethernet.tester", "An ideal port that generates traffic, plays captures, or is a service's client"};

}  // namespace

void Tester::send(Time now, Traffic& traffic) {
    traffic.sent = {};
    fetch(now, traffic);
    plan_sending(now);
}

void Tester::fetch(Time now, Traffic& traffic) {
    if (const std::optional<Traffic::Frame> frame = traffic.next()) return sending_.push_back({&traffic, *frame});
    traffic.sent.done = true;
    changed.raise(now);
}

Time Tester::next_ready() const {
    Time earliest = Time::never();
    for (const Sending& one : sending_) earliest = std::min(earliest, one.frame.ready);
    return earliest;
}

Packet Tester::take_next(Time now) {
    const auto turn = std::ranges::find_if(sending_, [&](const Sending& one) { return one.frame.ready <= now; });
    const auto [traffic, next] = *turn;
    sending_.erase(turn);
    Packet frame = sent_.make(now, std::ssize(next.bytes));
    copy_bytes(next.bytes, frame->data());
    if (frame->size() < frame::least_size) frame->resize(frame::least_size);

    const std::int64_t slot = frame::slot_on_wire(frame->size());
    Traffic::Progress& sent = traffic->sent;
    if (sent.frames++ == 0) sent.first_start = now;
    sent.wire_bytes += slot;
    sent.last_end = now + wire_time_for(slot);
    fetch(now, *traffic);
    return frame;
}

void Tester::accept(Time now, Packet frame) {
    for (const Listener& listener : listeners_) listener(now, frame->bytes());
    received_.deliver(std::move(frame));
}

}  // namespace twinbed::ethernet
