#pragma once

#include "models/ethernet/headers.h"

// Whole frames of UDP over IPv4, without a VLAN tag or IP options.

namespace twinbed::ethernet {

inline constexpr int udp_frame_overhead = frame::header_size + udp_over_ip_size;

struct UdpAddress {
    MacAddress mac = 0;
    IpAddress ip = 0;
    std::uint16_t port = 0;
};

struct Datagram {
    UdpAddress from;
    UdpAddress to;
    std::span<const std::uint8_t> payload;
};

/// Writes the headers at the start of `frame`, whose size gives the lengths. The checksums are left 0.
void write_udp_headers(std::span<std::uint8_t> frame, const UdpAddress& from, const UdpAddress& to);

/// Empty for any other kind of frame, a fragment, or one that is shorter than its headers say.
std::optional<Datagram> read_datagram(std::span<const std::uint8_t> frame);

/// Computes both checksums of a frame that read_datagram() accepts, and leaves any other alone.
void fill_checksums(std::span<std::uint8_t> frame);

}  // namespace twinbed::ethernet
