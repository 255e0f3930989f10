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
inline constexpr int ipv4_type = 0x0800, arp_type = 0x0806, ipv6_type = 0x86DD;
inline constexpr int preamble_size = 8, tag_size = 4, fcs_size = 4, gap_size = 12;
inline constexpr int least_size = 60;  // without the FCS

/// The bytes from the start of the preamble to the end of the FCS.
constexpr std::int64_t size_on_wire(std::int64_t size) { return preamble_size + size + fcs_size; }
/// The same with the gap that follows.
constexpr std::int64_t slot_on_wire(std::int64_t size) { return size_on_wire(size) + gap_size; }

/// Whether this type starts a VLAN tag, of 802.1Q or 802.1ad.
constexpr bool is_tag(std::uint64_t type) { return type == 0x8100 || type == 0x88A8; }
}  // namespace frame

/// IEEE 802.3 annex 31B. Offsets are from the start of the frame.
namespace pause {
inline constexpr MacAddress address = 0x0180'C200'0001;
inline constexpr std::uint32_t type_and_opcode = 0x8808'0001;
inline constexpr int quanta = 16, quantum_bytes = 64, most_quanta = 0xFFFF;

inline bool is_one(const std::uint8_t* frame) { return load_big<4>(frame + frame::type) == type_and_opcode; }
}  // namespace pause

namespace arp {
inline constexpr int formats = 0, operation = 6, sender_mac = 8, sender_ip = 14, target_mac = 18, target_ip = 24;
inline constexpr int size = 28, request = 1, reply = 2;
constexpr std::uint64_t ethernet_and_ipv4 = 0x0001'0800'06'04;
}  // namespace arp

namespace ip {
inline constexpr int version = 0, length = 2, id = 4, fragment = 6, ttl = 8, protocol = 9, checksum = 10, source = 12;
inline constexpr int destination = 16, header_size = 20;
inline constexpr int icmp_protocol = 1, tcp_protocol = 6, udp_protocol = 17;
inline constexpr int version_4_without_options = 0x45, usual_ttl = 64;

inline std::size_t size_of_header(const std::uint8_t* packet) { return std::size_t{4} * (packet[version] & 0xF); }
inline bool is_fragment(const std::uint8_t* packet) { return (load_big<2>(packet + fragment) & 0x3FFF) != 0; }
}  // namespace ip

namespace ipv6 {
inline constexpr int next_header = 6, source = 8, header_size = 40;
}  // namespace ipv6

namespace udp {
inline constexpr int source_port = 0, destination_port = 2, length = 4, checksum = 6, header_size = 8;
}  // namespace udp

inline constexpr int udp_over_ip_size = ip::header_size + udp::header_size;

namespace icmp {
inline constexpr int type = 0, checksum = 2, header_size = 8, echo_reply = 0, echo_request = 8;
}  // namespace icmp

/// Turns a plain sum of 16-bit words into their one's complement sum (RFC 1071).
constexpr std::uint16_t fold_checksum(std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 0xFFFF + 1; }

/// The Internet checksum. It is 0 over a header whose checksum is right.
std::uint16_t internet_checksum(std::span<const std::uint8_t> bytes);

std::string format_ip(IpAddress address);
std::string format_mac(MacAddress address);
std::optional<IpAddress> parse_ip(std::string_view text);
std::optional<MacAddress> parse_mac(std::string_view text);

}  // namespace twinbed::ethernet
