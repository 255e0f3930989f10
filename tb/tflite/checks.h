#pragma once

#include "tb/tflite/model.h"

namespace twinbed::tflite {

/// Throws InputError unless the types, shapes and scales of each layer fit together, and each tensor is written once
/// and before it is read. The kernels check nothing, so this is what keeps them inside their tensors.
void check_model(const Model& model);

}  // namespace twinbed::tflite
