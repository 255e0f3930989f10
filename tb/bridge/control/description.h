#pragma once

#include <optional>

#include "tb/workloads/device.h"

// The reply to hello, as docs/reference/protocol.md gives it.

namespace twinbed {
class Platform;
}

namespace twinbed::control {

struct Description {
    std::string time_policy;
    std::vector<Device::Metadata> devices;
};

std::string write_description(const Platform& platform, const std::vector<Device*>& devices, const char* time_policy);

/// Empty if the text is no description.
std::optional<Description> read_description(const std::string& text);

}  // namespace twinbed::control
