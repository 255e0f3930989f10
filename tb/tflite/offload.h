#pragma once

#include <string>

#include "tb/tflite/firmware.h"
#include "tb/tflite/geometry.h"
#include "tb/tflite/model.h"

namespace twinbed::tflite {

/// For a convolution of either kind. Empty if the accelerator computes it.
std::string why_on_cpu(const Node& node, const Target& target);

/// The size at which an accelerator runs, and where in its result the layer's output begins.
struct Job {
    Pair size;
    Pair first;
};

Job job_for(const Window& window);

}  // namespace twinbed::tflite
