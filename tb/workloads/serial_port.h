#pragma once

#include "tb/workloads/device.h"

namespace twinbed {

/// For a serial card. Both poll, and return false if the run is being ended.
bool write_serial(Device& card, std::span<const std::uint8_t> bytes);
bool read_serial(Device& card, std::span<std::uint8_t> bytes);

}  // namespace twinbed
