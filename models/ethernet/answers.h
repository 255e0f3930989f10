#pragma once

#include "models/ethernet/headers.h"

namespace twinbed::ethernet {

/// Whether a frame of at least 60 bytes is an ARP request or a ping for these addresses.
bool asks_for_answer(std::span<const std::uint8_t> frame, MacAddress own_mac, IpAddress own_ip);

/// Turns such a frame into its answer.
void make_answer(std::span<std::uint8_t> frame, MacAddress own_mac);

}  // namespace twinbed::ethernet
