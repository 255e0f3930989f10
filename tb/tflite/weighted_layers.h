#pragma once

#include "tb/tflite/firmware.h"
#include "tb/tflite/layer_writer.h"
#include "tb/tflite/model.h"

// The layers that have weights.

namespace twinbed::tflite {

/// For CONV_2D and DEPTHWISE_CONV_2D.
void write_convolution(const Node& node, const Target& target, LayerWriter& writer);

void write_fully_connected(const Node& node, LayerWriter& writer);

}  // namespace twinbed::tflite
