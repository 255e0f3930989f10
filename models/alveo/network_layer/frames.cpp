#include <fmt/core.h>

#include "models/alveo/network_layer/blocks.h"

namespace twinbed::alveo {

using namespace ethernet;

FrameSender::FrameSender(Kernel* kernel, NetworkTables& tables) : NetworkBlock(kernel, tables) {
    shares_state();  // the ARP table
    arp.meter_exit(tables.meters.arp_out);
    icmp.meter_exit(tables.meters.icmp_out);
    stage_.feeds(out_);
}

Param<double> FrameSender::stall(int beats, double cycles) {
    return {this,
            fmt::format("stall_{}_beats", beats),
            cycles,
            fmt::format("Mean cycles that the header inserter stalls after a frame of {} beats", beats),
            between(0.0, 1000.0),
            Origin::fitted};
}

Cycle FrameSender::cycles_with_stall(std::int64_t frame_size) {
    const auto index = static_cast<std::size_t>(beats_of(frame_size) - 2);
    if (index >= stalls_.size()) return cycles_for(frame_size);
    stall_owed_ += *stalls_[index];
    const auto stalled = static_cast<Cycle>(stall_owed_);
    stall_owed_ -= static_cast<double>(stalled);
    return cycles_for(frame_size) + stalled;
}

void FrameSender::hold_ip() {
    for (StreamIn* in : {&udp, &icmp}) in->pause("holds IP packets back until its ARP scan ends");
}

void FrameSender::release_ip(Cycle now) {
    for (StreamIn* in : {&udp, &icmp}) in->resume(now);
}

void FrameSender::send(Cycle now, StreamIn& in) {
    if (&in == &arp) return emit(now, in.take(now, 1));
    Packet packet = in.take(now, cycles_with_stall(frame::header_size + in.front().size()));
    const IpAddress next_hop = tables.next_hop(load_big<4>(packet->data() + ip::destination));
    const std::optional<MacAddress> mac = tables.look_up(next_hop);
    if (!mac) [[unlikely]]
        return ask_instead(now, std::move(packet), next_hop);

    std::uint8_t* header = packet->prepend(frame::header_size);
    store_big<6>(header + frame::destination, *mac);
    store_big<8>(header + frame::source, tables.mac() << 16 | frame::ipv4_type);
    packet->span = std::max(packet->span, packet->beats());
    tables.meters.resolved.count(now, *packet);
    emit(now, std::move(packet));
}

void FrameSender::ask_instead(Cycle now, Packet packet, IpAddress next_hop) {
    miss_(stage_.time(), std::move(packet), [&] {
        return fmt::format(
            "Packets were dropped, because the ARP table had no entry for {}; a request went out in place of each. Run "
            "ARP discovery before sending, once the peer has its address and the link is up.",
            format_ip(next_hop));
    });
    Packet request = make_arp_request(requests_, stage_.time(), tables, next_hop);
    request->span = 1;
    tables.meters.arp_out.count(now, *request);
    emit(now, std::move(request));
}

void FrameSender::emit(Cycle now, Packet frame) {
    tables.meters.to_cmac.count(now, *frame);
    out_.send(now + *latency_, std::move(frame));
}

Classifier::Classifier(Kernel* kernel, NetworkTables& tables) : NetworkBlock(kernel, tables) {
    in_.meter_exit(tables.meters.from_cmac);
}

StreamOut* Classifier::output_for(std::span<const std::uint8_t> frame) {
    if (frame.size() < frame::header_size + ip::header_size) return nullptr;
    const std::uint64_t type = load_big<2>(&frame[frame::type]);
    const std::uint8_t* header = &frame[frame::header_size];
    if (type == frame::arp_type) return &arp;
    if (type != frame::ipv4_type || header[ip::version] >> 4 != 4) return nullptr;
    if (header[ip::protocol] == ip::udp_protocol) return &udp;
    return header[ip::protocol] == ip::icmp_protocol ? &icmp : nullptr;
}

void Classifier::classify(Cycle now, StreamIn& in) {
    // A frame that an overflow has cut has no end, so it runs into the next, and its own header decides for both.
    if (!in.front().last()) [[unlikely]]
        return void(joiner_.add(in.take(now, in.front().beats())));
    StreamOut* out = output_for(joiner_.size() > 0 ? joiner_.pieces() : in.front().bytes());
    if (out && stage_.must_wait_for(*out, now)) return;
    Packet frame = joiner_.add(in.take(now, cycles_for(in.front().size())));
    if (!out) [[unlikely]]
        return discard(now, std::move(frame));
    if (out != &arp) frame->strip(frame::header_size);
    tables.meters.classified.count(now, *frame);
    out->send(now + *latency_, std::move(frame));
}

void Classifier::discard(Cycle now, Packet frame) {
    if (frame->size() < frame::least_size) frame->resize(frame::least_size);
    const std::uint64_t type = load_big<2>(frame->data() + frame::type);
    const int protocol = frame->data()[frame::header_size + ip::protocol];
    if (type == frame::ipv4_type && protocol == ip::tcp_protocol) {
        // TCP passes the classifier, and ends in a sink behind it.
        frame->strip(frame::header_size);
        tables.meters.classified.count(now, *frame);
    }
    unsupported_(stage_.time(), std::move(frame), [&] {
        return fmt::format(
            "Frames with EtherType {:#06x}{} were dropped. VNx handles only ARP, and UDP and ICMP over "
            "IPv4, without a VLAN tag; send those.",
            type, type == frame::ipv4_type ? fmt::format(" and IP protocol {}", protocol) : "");
    });
}

}  // namespace twinbed::alveo
