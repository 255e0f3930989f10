#pragma once

#include <vector>

#include "models/nvme/io.h"

// The pages of data that admin commands return.

namespace twinbed::nvme {

using Page = std::vector<std::uint8_t>;

inline constexpr std::uint32_t nvme_version = 0x0001'0300;
inline constexpr int most_event_requests = 4;

Page identify_controller(const Traits& traits);
Page identify_namespace(const Traits& traits);
Page list_namespaces(std::uint32_t after);
Page describe_namespace(const Traits& traits);

Page error_log(const Queues::Error& errors);
Page health_log(const Io& io, const Queues::Error& errors);
Page firmware_log();

}  // namespace twinbed::nvme
