#pragma once

#include "models/ethernet/udp.h"

namespace twinbed::ethernet {

/// Whether a frame of at least 60 bytes is an ARP request or a ping for these addresses.
bool asks_for_answer(std::span<const std::uint8_t> frame, MacAddress own_mac, IpAddress own_ip);

/// Turns such a frame into its answer.
void make_answer(std::span<std::uint8_t> frame, MacAddress own_mac);

/// Fills a frame of 60 bytes with an ARP message. Only the ports of the two addresses are left out.
void write_arp(std::span<std::uint8_t> frame, int operation, const UdpAddress& from, const UdpAddress& to);

}  // namespace twinbed::ethernet
