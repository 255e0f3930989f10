#include "models/ethernet/answers.h"

#include <algorithm>

namespace twinbed::ethernet {
namespace {

bool is_arp_request(const std::uint8_t* message, IpAddress own_ip) {
    return load_big<6>(message + arp::formats) == arp::ethernet_and_ipv4 &&
           load_big<2>(message + arp::operation) == arp::request && load_big<4>(message + arp::target_ip) == own_ip;
}

bool is_ping(std::span<const std::uint8_t> packet, IpAddress own_ip) {
    if (packet[ip::protocol] != ip::icmp_protocol || load_big<4>(&packet[ip::destination]) != own_ip) return false;
    const std::size_t header = ip::size_of_header(packet.data());
    const std::size_t length = load_big<2>(&packet[ip::length]);
    if (header < ip::header_size || length < header + icmp::header_size || length > packet.size()) return false;
    return !ip::is_fragment(packet.data()) && packet[header + icmp::type] == icmp::echo_request &&
           internet_checksum(packet.first(header)) == 0 &&
           internet_checksum(packet.subspan(header, length - header)) == 0;
}

void renew_checksum(std::span<std::uint8_t> bytes, int place) {
    store_big<2>(&bytes[place], 0);
    store_big<2>(&bytes[place], internet_checksum(bytes));
}

}  // namespace

bool asks_for_answer(std::span<const std::uint8_t> frame, MacAddress own_mac, IpAddress own_ip) {
    const MacAddress destination = load_big<6>(&frame[frame::destination]);
    if (destination != own_mac && destination != broadcast) return false;
    const std::uint64_t type = load_big<2>(&frame[frame::type]);
    const std::span packet = frame.subspan(frame::header_size);
    if (type == frame::arp_type) return is_arp_request(packet.data(), own_ip);
    return type == frame::ipv4_type && is_ping(packet, own_ip);
}

void write_arp(std::span<std::uint8_t> frame, int operation, const UdpAddress& from, const UdpAddress& to) {
    std::ranges::fill(frame, 0);
    store_big<6>(&frame[frame::destination], to.mac);
    store_big<6>(&frame[frame::source], from.mac);
    store_big<2>(&frame[frame::type], frame::arp_type);
    std::uint8_t* message = &frame[frame::header_size];
    store_big<6>(message + arp::formats, arp::ethernet_and_ipv4);
    store_big<2>(message + arp::operation, operation);
    store_big<6>(message + arp::sender_mac, from.mac);
    store_big<4>(message + arp::sender_ip, from.ip);
    store_big<6>(message + arp::target_mac, to.mac == broadcast ? 0 : to.mac);
    store_big<4>(message + arp::target_ip, to.ip);
}
void make_answer(std::span<std::uint8_t> frame, MacAddress own_mac) {
    store_big<6>(&frame[frame::destination], load_big<6>(&frame[frame::source]));
    store_big<6>(&frame[frame::source], own_mac);
    const std::span packet = frame.subspan(frame::header_size);
    if (load_big<2>(&frame[frame::type]) == frame::arp_type) {
        std::swap_ranges(&packet[arp::sender_mac], &packet[arp::target_mac], &packet[arp::target_mac]);
        store_big<6>(&packet[arp::sender_mac], own_mac);
        store_big<2>(&packet[arp::operation], arp::reply);
        return;
    }
    const std::size_t header = ip::size_of_header(packet.data());
    std::swap_ranges(&packet[ip::source], &packet[ip::destination], &packet[ip::destination]);
    packet[ip::ttl] = ip::usual_ttl;
    renew_checksum(packet.first(header), ip::checksum);
    packet[header + icmp::type] = icmp::echo_reply;
    renew_checksum(packet.subspan(header, load_big<2>(&packet[ip::length]) - header), icmp::checksum);
}

}  // namespace twinbed::ethernet
