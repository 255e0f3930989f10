#pragma once

#include "tools/measure_gpu/measurements.h"

namespace twinbed::measure_gpu {

/// Times the GPU that open_device() has opened. Throws std::runtime_error.
Measurements measure(const Device& device);

}  // namespace twinbed::measure_gpu
