#pragma once

#include <span>
#include <string>

#include "tb/tflite/arena.h"
#include "tb/tflite/layer_writer.h"
#include "tb/tflite/model.h"

namespace twinbed::tflite {

/// The text of model.c. It shows an accelerator only in the layers that use one.
std::string emit_model(const Model& model, std::span<const LayerCode> layers, const Arena& arena);

}  // namespace twinbed::tflite
