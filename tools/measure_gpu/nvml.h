#pragma once

#include "tools/measure_gpu/measurements.h"

namespace twinbed::measure_gpu {

/// Fills in the link and BAR1 of the GPU with this PCI address, as far as the driver's management library knows them.
void ask_nvml(const char* bus_id, Device& device);

}  // namespace twinbed::measure_gpu
