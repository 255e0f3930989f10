#include <fmt/core.h>

#include "models/alveo/network_layer/blocks.h"

namespace twinbed::alveo {

using namespace ethernet;

Transmitter::Transmitter(Kernel* kernel, NetworkTables& tables) : NetworkBlock(kernel, tables) {
    shares_state();  // the ARP table
    from_app_.store_and_forward();
    from_app_.meter_entry(tables.meters.from_app);
    stage_.feeds(out_);
}

Param<double> Transmitter::stall(int beats, double cycles) {
    return {this,
            fmt::format("stall_{}_beats", beats),
            cycles,
            fmt::format("Mean cycles that the header inserter stalls after a frame of {} beats", beats),
            between(0.0, 1000.0),
            Origin::fitted};
}

Cycle Transmitter::cycles_with_stall(std::int64_t frame_size) {
    const auto index = static_cast<std::size_t>(beats_of(frame_size) - 2);
    if (index >= stalls_.size()) return cycles_for(frame_size);
    stall_owed_ += *stalls_[index];
    const auto stalled = static_cast<Cycle>(stall_owed_);
    stall_owed_ -= static_cast<double>(stalled);
    return cycles_for(frame_size) + stalled;
}

void Transmitter::show(Snapshot& snapshot) {
    snapshot.same(std::bit_cast<std::int64_t>(stall_owed_));
    NetworkMeters& meters = tables.meters;
    for (StreamMeter* meter : {&meters.from_app, &meters.udp_out, &meters.resolved, &meters.arp_out, &meters.to_cmac})
        meter->show(snapshot, clock);
}

void Transmitter::hold_ip() {
    for (StreamIn* in : {&from_app_, &icmp}) in->pause("holds IP packets back until its ARP scan ends");
}

void Transmitter::release_ip(Cycle now) {
    for (StreamIn* in : {&from_app_, &icmp}) in->resume(now);
}

void Transmitter::emit(Cycle now, Packet&& frame) {
    tables.meters.to_cmac.count(now, *frame);
    out_.send(now + *latency_, std::move(frame));
}

void Transmitter::send_ip(Cycle now, Packet&& packet, IpAddress destination) {
    const IpAddress next_hop = tables.next_hop(destination);
    const std::optional<MacAddress> mac = tables.look_up(next_hop);
    if (!mac) [[unlikely]]
        return ask_instead(now, std::move(packet), next_hop);
    const std::uint64_t source_and_type = tables.mac() << 16 | frame::ipv4_type;
    std::uint8_t* header = packet->prepend(frame::header_size);
    store_big<8>(header + frame::destination, *mac << 16);
    store_big<8>(header + frame::source, source_and_type);
    packet->span = packet->beats();
    tables.meters.resolved.count(now, *packet);
    emit(now, std::move(packet));
}

void Transmitter::add_udp_headers(PacketData& packet, const NetworkTables::Socket& socket) const {
    constexpr std::uint64_t version_and_length = 0x4500;
    constexpr std::uint64_t ttl_and_protocol = 64 << 8 | ip::udp_protocol;
    const std::uint64_t my_ip = tables.ip();
    const std::uint64_t udp_length = (packet.size() + udp::header_size) & 0xFFFF;
    const std::uint64_t ip_length = (udp_length + ip::header_size) & 0xFFFF;
    const std::uint16_t checksum =
        ~fold_checksum(version_and_length + ip_length + ttl_and_protocol + my_ip + socket.their_ip);

    // The id, the flags and the UDP checksum are 0.
    std::uint8_t* header = packet.prepend(udp_over_ip_size);
    store_big<8>(header + ip::version, version_and_length << 48 | ip_length << 32);
    store_big<8>(header + ip::ttl, ttl_and_protocol << 48 | std::uint64_t{checksum} << 32 | my_ip);
    store_big<4>(header + ip::destination, socket.their_ip);
    store_big<8>(header + ip::header_size,
                 std::uint64_t{socket.my_port} << 48 | std::uint64_t{socket.their_port} << 32 | udp_length << 16);
}

void Transmitter::send_payload(Cycle now) {
    const std::int64_t size = joiner_.size() + from_app_.front().size();
    if (size > *depth_ * beat_bytes) [[unlikely]]
        return deadlock(now);
    if (!from_app_.front().last()) [[unlikely]] {
        joiner_.add(from_app_.take(now, from_app_.front().beats()));
        return stage_.release_grant();  // the piece is only stored, and holds nothing else up
    }
    Packet packet = from_app_.take(now, cycles_with_stall(frame::header_size + udp_over_ip_size + size));
    joiner_.complete(*packet);
    const int index = packet->dest;
    if (!tables.is_valid_socket(index)) [[unlikely]] {
        return invalid_socket_(stage_.time(), std::move(packet), [index] {
            return fmt::format(
                "Payloads were sent to socket {}, which is not a valid entry of the socket table. Fill that entry and "
                "set its valid bit, or correct the kernel's destination.",
                index);
        });
    }
    const NetworkTables::Socket socket = tables.socket(index);
    add_udp_headers(*packet, socket);
    packet->span = packet->beats();
    tables.meters.udp_out.count(now + *udp_latency_, *packet);
    send_ip(now + *udp_latency_, std::move(packet), socket.their_ip);
}

void Transmitter::send(Cycle now, StreamIn& in) {
    if (&in == &from_app_) [[likely]]
        return send_payload(now);
    if (&in == &arp) return emit(now, in.take(now, 1));
    const auto destination = static_cast<IpAddress>(load_big<4>(in.front().data() + ip::destination));
    send_ip(now, in.take(now, cycles_with_stall(frame::header_size + in.front().size())), destination);
}

void Transmitter::ask_instead(Cycle now, Packet packet, IpAddress next_hop) {
    miss_(stage_.time(), std::move(packet), [&] {
        return fmt::format(
            "Packets were dropped, because the ARP table had no entry for {}; a request went out in place of each. Run "
            "ARP discovery before sending, once the peer has its address and the link is up.",
            format_ip(next_hop));
    });
    Packet request = make_arp_request(requests_, stage_.time(), tables, next_hop);
    tables.meters.arp_out.count(now, *request);
    emit(now, std::move(request));
}

void Transmitter::deadlock(Cycle now) {
    from_app_.pause("is deadlocked on a payload that is larger than its UDP TX FIFO");
    stage_.release_grant();
    deadlock_.raise(clock.edge(now), [&] {
        return fmt::format(
            "No payload can be sent any more: each must fit in the UDP TX FIFO whole, and one was larger than its "
            "{} bytes, or had no end. Send shorter packets; a generator's number_beats must not be 0.",
            *depth_ * beat_bytes);
    });
}

}  // namespace twinbed::alveo
