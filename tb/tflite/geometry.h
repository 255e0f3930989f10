#pragma once

#include <cstdint>

#include "tb/tflite/model.h"

// What an operator's shapes and options come to. Each function throws InputError for what is not supported.

namespace twinbed::tflite {

/// How the kernel of a convolution, or a pool, moves over the input.
struct Window {
    Pair in;
    Pair kernel;
    Pair out;
    Pair pad_before;
};

Window window_of(const Node& node);

/// The input of MEAN, seen as [outer][count][inner].
struct Reduction {
    std::int64_t outer = 1;
    std::int64_t count = 1;
    std::int64_t inner = 1;
};

Reduction reduction_of(const Node& node);

/// The two inputs of ADD, by position. The second may be repeated to match the first.
struct Addends {
    int whole = 0;
    int repeated = 1;
};

Addends addends_of(const Node& node);

/// The axis of the weights along which the output channels lie.
int channel_axis(const Node& node);

}  // namespace twinbed::tflite
