#pragma once

#include "tb/workloads/device.h"

namespace twinbed {

/// Reads a number, an IP address or a MAC address, and checks that it fits the register. Throws InputError.
std::uint64_t parse_register_value(const std::string& text, const RegisterRef& reg);

}  // namespace twinbed
