#include "models/ethernet/station.h"

#include <fmt/core.h>

#include "models/core/simulation.h"
#include "models/ethernet/answers.h"

namespace twinbed::ethernet {

IpAddress read_ip(const Param<std::string>& text) {
    if (const auto address = parse_ip(*text)) return *address;
    text.refuse(fmt::format("'{}' is no IP address; write one such as 192.0.2.1", *text));
}

MacAddress read_mac(const Param<std::string>& text, MacAddress if_empty) {
    if (text->empty()) return if_empty;
    if (const auto address = parse_mac(*text)) return *address;
    text.refuse(fmt::format("'{}' is no MAC address; write one such as 02:00:c0:00:02:01", *text));
}

Station::Station(const sc_core::sc_module_name& name, const Defaults& defaults)
    : Model(name),
      ip_text_(this, "ip", defaults.ip, "Its IP address"),
      mtu_(this, "mtu", defaults.mtu, "The longest IP packet", between(68_B, 64_KiB)),
      latency_(this, "latency", defaults.latency, "From a frame's last bit until it is handled, and the same to send",
               between(0_ns, 1_ms), Origin::assumed),
      ip_(read_ip(ip_text_)),
      mac_(read_mac(mac_text_, mac_for(ip_))) {
    shares_state();
    rx_.delay_by(*latency_, true);
}

void Station::line_changed() {
    if (wire_.free_at() == Time{}) wire_ = Serializer(line_rate());
    if (std::exchange(was_up_, jack_.line().up) || !was_up_ || !*announces_) return;
    const Time now = Simulation::now();
    Packet frame = answered_.make(now, frame::least_size);
    write_arp(frame->bytes(), arp::request, {mac_, ip_}, {broadcast, ip_});
    answers_.push() = {now, std::move(frame)};
    plan_sending(now);
}
void Station::receive(Time now, Packet frame) {
    if (frame->bad_fcs || frame->size() < frame::least_size || frame->size() > longest_frame()) [[unlikely]]
        return reject(now, std::move(frame));
    ++rx_packets_;
    rx_bytes_ += frame->size() + frame::fcs_size;
    if (pause::is_one(frame->head())) [[unlikely]]
        return heed_pause(now, std::move(frame));
    if (asks_for_answer(frame->bytes(), mac_, ip_)) [[unlikely]]
        return answer(now, std::move(frame));
    accept(now, std::move(frame));
}

void Station::reject(Time now, Packet frame) {
    const std::int64_t size = frame->size();
    if (frame->bad_fcs) {
        bad_crc_(now, std::move(frame), [] { return "Frames had a bad FCS. Look for bit errors on the link."; });
    } else if (size < frame::least_size) {
        undersize_(now, std::move(frame), [&] {
            return fmt::format("Frames of {} bytes came, where Ethernet needs 64. Have the sender pad them.",
                               size + frame::fcs_size);
        });
    } else {
        oversize_(now, std::move(frame), [&] {
            return fmt::format("Frames of {} bytes came, which is more than {} allows. Raise it, or send shorter ones.",
                               size, mtu_.path());
        });
    }
}

void Station::heed_pause(Time now, Packet frame) {
    if (*pause_) {
        const bool was_paused = paused_until_ > now;
        const Time until = now + pause_time(static_cast<std::int64_t>(load_big<2>(frame->head() + pause::quanta)));
        paused_probe_.pulse(was_paused ? paused_until_ : now, until);  // backwards, it takes back what is not needed
        paused_until_ = until;
        plan_sending(now);
    }
    rx_pauses_.deliver(std::move(frame));
}

void Station::answer(Time now, Packet request) {
    constexpr std::size_t most_waiting = 1000;
    if (answers_.size() == most_waiting) {
        return unanswered_(now, std::move(request),
                           [] { return "ARP requests or pings came faster than answers left. Send fewer."; });
    }
    Packet frame = answered_.make(now, request->size());
    copy_bytes(request->bytes(), frame->data());
    make_answer(frame->bytes(), mac_);
    answers_.push() = {now + *answer_latency_, std::move(frame)};
    asked_.deliver(std::move(request));
    plan_sending(now);
}

Time Station::send_pause(Time now, bool stop) {
    if (pausing_since_) time_pausing_ += now - *pausing_since_;
    pausing_since_ = stop ? std::optional(now) : std::nullopt;
    pause_to_send_ = stop ? pause::most_quanta : 0;
    plan_sending(now);
    return pause_time(pause::most_quanta);
}

Packet Station::make_pause(Time now, int quanta) {
    Packet frame = tx_pauses_.make(now, frame::least_size);
    std::ranges::fill(frame->bytes(), 0);
    store_big<6>(frame->data() + frame::destination, pause::address);
    store_big<6>(frame->data() + frame::source, mac_);
    store_big<4>(frame->data() + frame::type, pause::type_and_opcode);
    store_big<2>(frame->data() + pause::quanta, quanta);
    return frame;
}

void Station::plan_sending(Time now) {
    const Time ready = std::min(next_ready(), answers_.empty() ? Time::never() : answers_.front().ready);
    const Time allowed = pause_to_send_ ? now : std::max(ready, paused_until_);
    timer_.set(std::max({now, allowed, wire_.free_at()}).ps);
}

Packet Station::choose_frame(Time now) {
    if (const std::optional<int> quanta = std::exchange(pause_to_send_, std::nullopt)) return make_pause(now, *quanta);
    if (answers_.empty() || answers_.front().ready > now) return take_next(now);
    return answers_.take().frame;
}

void Station::transmit(Cycle cycle) {
    const Time now{cycle};
    Packet frame = choose_frame(now);
    const std::int64_t size = frame::size_on_wire(frame->size());
    wire_.reserve(now, size + frame::gap_size);
    frame->wire_time = wire_.time_for(size);
    frame->taken = now;
    ++tx_packets_;
    tx_bytes_ += frame->size() + frame::fcs_size;
    plan_sending(now);
    if (jack_.is_connected()) return tx_.send(now + *latency_, std::move(frame));
    no_cable_(now, std::move(frame),
              [&] { return fmt::format("Nothing is plugged into {}. Add a link.", jack_.path()); });
}

void Station::finish(Time now) {
    pause_duration_ += (time_pausing_ + (now - pausing_since_.value_or(now))).ps / (1_us).ps;
}

}  // namespace twinbed::ethernet
