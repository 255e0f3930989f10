#pragma once

#include <string>
#include <string_view>

#include "tools/measure_gpu/measurements.h"

namespace twinbed::measure_gpu {

/// The raw measurements, as lines for people to read.
std::string report(const Device& device, const Measurements& measured);

/// In YAML's double quotes, on one line of plain ASCII.
std::string in_quotes(std::string_view text);

}  // namespace twinbed::measure_gpu
