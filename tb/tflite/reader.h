#pragma once

#include <span>

#include "tb/tflite/model.h"

namespace twinbed::tflite {

/// Reads the first graph of a .tflite file, whose bytes must outlive the result. Each tensor is sound in itself, and
/// each operator has its number of inputs; check_model() sees to whether they fit together. Throws InputError.
Model read_model(std::span<const char> file);

}  // namespace twinbed::tflite
