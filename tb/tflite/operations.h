#pragma once

#include <span>
#include <string>

namespace twinbed::tflite {

/// The operators that are supported, by their codes in the file format.
enum class Operation {
    add = 0,
    average_pool_2d = 1,
    conv_2d = 3,
    depthwise_conv_2d = 4,
    dequantize = 6,
    fully_connected = 9,
    max_pool_2d = 17,
    relu = 19,
    relu6 = 21,
    reshape = 22,
    softmax = 25,
    pad = 34,
    mean = 40,
    squeeze = 43,
    quantize = 114,
};

struct Signature {
    Operation operation;
    int min_inputs;
    int max_inputs;
    int options_type;  ///< the tag of its table of options in the file, or 0 if none is read
};

std::span<const Signature> supported_operations();

/// Such as "CONV_2D", for any code of the file format.
std::string name_of(Operation operation);

/// Whether the output is the input's bytes under another shape.
inline bool only_reshapes(Operation operation) {
    return operation == Operation::reshape || operation == Operation::squeeze;
}

}  // namespace twinbed::tflite
