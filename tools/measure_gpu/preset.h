#pragma once

#include <string>

#include "tools/measure_gpu/measurements.h"

namespace twinbed::measure_gpu {

/// A preset of the model `gpu`, as YAML, which ends with the raw measurements as comments.
std::string preset_text(const Device& device, const Measurements& measured);

}  // namespace twinbed::measure_gpu
