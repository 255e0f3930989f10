#include "models/ethernet/udp.h"

#include <algorithm>

namespace twinbed::ethernet {

void write_udp_headers(std::span<std::uint8_t> frame, const UdpAddress& from, const UdpAddress& to) {
    std::fill_n(frame.data(), udp_frame_overhead, 0);
    store_big<6>(&frame[frame::destination], to.mac);
    store_big<6>(&frame[frame::source], from.mac);
    store_big<2>(&frame[frame::type], frame::ipv4_type);

    std::uint8_t* packet = &frame[frame::header_size];
    packet[ip::version] = ip::version_4_without_options;
    store_big<2>(packet + ip::length, frame.size() - frame::header_size);
    packet[ip::ttl] = ip::usual_ttl;
    packet[ip::protocol] = ip::udp_protocol;
    store_big<4>(packet + ip::source, from.ip);
    store_big<4>(packet + ip::destination, to.ip);

    std::uint8_t* datagram = packet + ip::header_size;
    store_big<2>(datagram + udp::source_port, from.port);
    store_big<2>(datagram + udp::destination_port, to.port);
    store_big<2>(datagram + udp::length, frame.size() - frame::header_size - ip::header_size);
}

std::optional<Datagram> read_datagram(std::span<const std::uint8_t> frame) {
    if (frame.size() < udp_frame_overhead || load_big<2>(&frame[frame::type]) != frame::ipv4_type) return std::nullopt;
    const std::uint8_t* packet = &frame[frame::header_size];
    const std::uint8_t* datagram = packet + ip::header_size;
    const std::size_t length = load_big<2>(datagram + udp::length);
    const bool is_plain = packet[ip::version] == ip::version_4_without_options && !ip::is_fragment(packet);
    if (!is_plain || packet[ip::protocol] != ip::udp_protocol) return std::nullopt;
    if (length < udp::header_size || length > frame.size() - frame::header_size - ip::header_size) return std::nullopt;
    const auto address = [&](int mac, int ip, int port) {
        return UdpAddress{load_big<6>(&frame[mac]), static_cast<IpAddress>(load_big<4>(packet + ip)),
                          static_cast<std::uint16_t>(load_big<2>(datagram + port))};
    };
    return Datagram{address(frame::source, ip::source, udp::source_port),
                    address(frame::destination, ip::destination, udp::destination_port),
                    frame.subspan(udp_frame_overhead, length - udp::header_size)};
}

void fill_checksums(std::span<std::uint8_t> frame) {
    const std::optional<Datagram> read = read_datagram(frame);
    if (!read) return;
    const std::span header = frame.subspan(frame::header_size, ip::header_size);
    const std::span datagram =
        frame.subspan(frame::header_size + ip::header_size, udp::header_size + read->payload.size());
    store_big<2>(&header[ip::checksum], 0);
    store_big<2>(&header[ip::checksum], internet_checksum(header));

    // With the sum of the pseudo-header in its place, the checksum of the datagram alone covers both.
    const std::uint64_t addresses = std::uint64_t{read->from.ip} + read->to.ip;
    store_big<2>(&datagram[udp::checksum], fold_checksum(addresses + ip::udp_protocol + datagram.size()));
    const std::uint16_t checksum = internet_checksum(datagram);
    store_big<2>(&datagram[udp::checksum], checksum == 0 ? 0xFFFF : checksum);  // 0 would mean none
}

}  // namespace twinbed::ethernet
