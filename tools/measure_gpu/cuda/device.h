#pragma once

#include "tools/measure_gpu/measurements.h"

namespace twinbed::measure_gpu {

/// Makes this GPU the current one. Throws InputError if there is no driver, or no such device.
Device open_device(int number);

}  // namespace twinbed::measure_gpu
