#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "models/core/bytes.h"

// Where the fields of each header lie, as byte offsets from its start. All fields are big-endian.

namespace twinbed::ethernet {

using MacAddress = std::uint64_t;
using IpAddress = std::uint32_t;

inline constexpr MacAddress broadcast = 0xFFFF'FFFF'FFFF;
constexpr bool is_group(MacAddress address) { return (address >> 40 & 1) != 0; }

namespace frame {
inline constexpr int destination = 0, source = 6, type = 12, header_size = 14;
inline constexpr int ipv4_type = 0x0800, arp_type = 0x0806;
inline constexpr int preamble_size = 8, fcs_size = 4, gap_size = 12;
inline constexpr int least_size = 60;  // without the FCS

/// The bytes from the start of the preamble to the end of the FCS.
constexpr std::int64_t size_on_wire(std::int64_t size) { return preamble_size + size + fcs_size; }
}  // namespace frame

namespace arp {
inline constexpr int formats = 0, operation = 6, sender_mac = 8, sender_ip = 14, target_mac = 18, target_ip = 24;
inline constexpr int size = 28, request = 1, reply = 2;
constexpr std::uint64_t ethernet_and_ipv4 = 0x0001'0800'06'04;
}  // namespace arp

namespace ip {
inline constexpr int version = 0, length = 2, id = 4, ttl = 8, protocol = 9, checksum = 10, source = 12;
inline constexpr int destination = 16, header_size = 20;
inline constexpr int icmp_protocol = 1, tcp_protocol = 6, udp_protocol = 17;
}  // namespace ip

namespace udp {
inline constexpr int source_port = 0, destination_port = 2, length = 4, checksum = 6, header_size = 8;
}  // namespace udp

inline constexpr int udp_over_ip_size = ip::header_size + udp::header_size;

namespace icmp {
inline constexpr int type = 0, checksum = 2, header_size = 8, echo_reply = 0, echo_request = 8;
}  // namespace icmp

/// Turns a plain sum of 16-bit words into their one's complement sum (RFC 1071).
constexpr std::uint16_t fold_checksum(std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 0xFFFF + 1; }

/// The Internet checksum of an even number of bytes. It is 0 over a header whose checksum is right.
std::uint16_t internet_checksum(std::span<const std::uint8_t> bytes);

std::string format_ip(IpAddress address);
std::optional<IpAddress> parse_ip(std::string_view text);
std::optional<MacAddress> parse_mac(std::string_view text);

}  // namespace twinbed::ethernet
