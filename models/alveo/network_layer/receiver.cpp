#include <fmt/core.h>

#include "models/alveo/network_layer/blocks.h"

namespace twinbed::alveo {

using namespace ethernet;

namespace {

/// The socket that would take this IP packet.
NetworkTables::Socket socket_for(const std::uint8_t* header) {
    return {static_cast<std::uint16_t>(load_big<2>(header + ip::header_size + udp::source_port)),
            static_cast<std::uint16_t>(load_big<2>(header + ip::header_size + udp::destination_port)),
            static_cast<IpAddress>(load_big<4>(header + ip::source))};
}

}  // namespace

Receiver::Receiver(Kernel* kernel, NetworkTables& tables) : NetworkBlock(kernel, tables) {
    to_app_.meter_exit(tables.meters.to_app);
}

void Receiver::show(Snapshot& snapshot) {
    NetworkMeters& meters = tables.meters;
    for (StreamMeter* meter : {&meters.from_cmac, &meters.classified, &meters.udp_in, &meters.to_app})
        meter->show(snapshot, clock);
}

StreamOut* Receiver::output_for(std::span<const std::uint8_t> frame) {
    if (frame.size() < frame::header_size + udp_over_ip_size) return nullptr;
    const std::uint64_t type = load_big<2>(&frame[frame::type]);
    const std::uint8_t* header = &frame[frame::header_size];
    if (type != frame::ipv4_type || header[ip::version] >> 4 != 4) return type == frame::arp_type ? &arp : nullptr;
    if (header[ip::protocol] == ip::udp_protocol) return &to_app_;
    return header[ip::protocol] == ip::icmp_protocol ? &icmp : nullptr;
}

void Receiver::deliver(Cycle now, Packet&& packet) {
    PacketData& data = *packet;
    tables.meters.udp_in.count(now, data);
    const auto destination = static_cast<IpAddress>(load_big<4>(data.head() + ip::destination));
    const NetworkTables::Socket socket = socket_for(data.head());
    const std::optional<int> index = tables.find_socket(socket);
    if (!index || destination != tables.ip()) [[unlikely]]
        return miss(std::move(packet));
    data.strip(udp_over_ip_size);
    data.dest = static_cast<std::uint16_t>(*index);
    if (has_user_) data.user = __uint128_t{destination} << 64 | std::bit_cast<std::uint64_t>(socket);
    to_app_.send(now + *udp_latency_, std::move(packet));
}

void Receiver::receive(Cycle now, StreamIn& in) {
    PacketData& frame = in.front();
    // A frame that an overflow has cut has no end, so it runs into the next, and its own header decides for both.
    if (!frame.last()) [[unlikely]]
        return joiner_.add(metered(tables.meters.from_cmac, now, in.take(now, frame.beats())));
    StreamOut* out = output_for(joiner_.size() > 0 ? joiner_.pieces() : std::span(frame.head(), frame.size()));
    if (out && stage_.must_wait_for(*out, now)) return;
    Packet packet = in.take(now, cycles_for(frame.size()));
    tables.meters.from_cmac.count(now, frame);
    joiner_.complete(frame);
    if (!out) [[unlikely]]
        return discard(now, std::move(packet));
    if (out != &arp) frame.strip(frame::header_size);
    tables.meters.classified.count(now, frame);
    if (out == &to_app_) [[likely]]
        return deliver(now + *latency_, std::move(packet));
    out->send(now + *latency_, std::move(packet));
}

void Receiver::discard(Cycle now, Packet frame) {
    if (frame->size() < frame::least_size) frame->resize(frame::least_size);
    const std::uint64_t type = load_big<2>(frame->data() + frame::type);
    const int protocol = frame->data()[frame::header_size + ip::protocol];
    if (type == frame::ipv4_type && protocol == ip::tcp_protocol) {
        // TCP passes the classifier, and ends in a sink behind it.
        frame->strip(frame::header_size);
        tables.meters.classified.count(now, *frame);
    }
    if (frame->bad_fcs) return drop_damaged(std::move(frame));
    unsupported_(stage_.time(), std::move(frame), [&] {
        return fmt::format(
            "Frames with EtherType {:#06x}{} were dropped. VNx handles only ARP, and UDP and ICMP over "
            "IPv4, without a VLAN tag; send those.",
            type, type == frame::ipv4_type ? fmt::format(" and IP protocol {}", protocol) : "");
    });
}

void Receiver::drop_damaged(Packet packet) {
    damaged_(stage_.time(), std::move(packet), [] {
        return "Frames were dropped, because bit errors had changed their headers. Lower the link's error rate, or "
               "turn RS-FEC on.";
    });
}

void Receiver::miss(Packet packet) {
    if (packet->bad_fcs) return drop_damaged(std::move(packet));
    const auto destination = static_cast<IpAddress>(load_big<4>(packet->data() + ip::destination));
    const NetworkTables::Socket wanted = socket_for(packet->data());
    no_socket_(stage_.time(), std::move(packet), [&] {
        if (destination != tables.ip()) {
            return fmt::format(
                "UDP packets for {} were dropped, because ip_address is {}. Correct that, or the sender's socket.",
                format_ip(destination), format_ip(tables.ip()));
        }
        return fmt::format(
            "UDP packets were dropped, because no socket has theirIP {}, theirPort {} and myPort {}. Add one that "
            "mirrors the sender's socket.",
            format_ip(wanted.their_ip), wanted.their_port, wanted.my_port);
    });
}

}  // namespace twinbed::alveo
