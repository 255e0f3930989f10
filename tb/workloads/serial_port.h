#pragma once

#include <memory>

#include "tb/workloads/device.h"

namespace twinbed {

class Host;
class Model;

/// The host's view of a model, if that is a serial card, or null. Its registers are those of the kernel "port".
std::unique_ptr<Device> attach_serial_card(Model& model, Host& host);

/// Both poll, and return false if the run is being ended.
bool write_serial(Device& card, std::span<const std::uint8_t> bytes);
bool read_serial(Device& card, std::span<std::uint8_t> bytes);

}  // namespace twinbed
