#pragma once

#include <string>

#include "tb/tflite/firmware.h"
#include "tb/tflite/layer_writer.h"
#include "tb/tflite/model.h"

namespace twinbed::tflite {

/// The code of a layer that has passed the checks. The bytes of its constants go to the end of `constants_file`.
LayerCode write_layer(const Node& node, const Target& target, std::string& constants_file);

}  // namespace twinbed::tflite
