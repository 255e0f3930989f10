#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tb/tflite/model.h"

namespace twinbed::tflite {

/// Where each tensor lies in one block of RAM. Those that are never needed at the same time may share their bytes.
struct Arena {
    std::vector<std::int64_t> tensors;  ///< offsets, by tensor; that of a constant means nothing
    std::vector<std::int64_t> scratch;  ///< offsets, by layer
    std::int64_t size = 0;
};

constexpr std::int64_t whole_words(std::int64_t bytes) { return (bytes + 3) / 4 * 4; }

/// `scratch_sizes` has the bytes that each layer needs only while it runs.
Arena plan_arena(const Model& model, std::span<const std::int64_t> scratch_sizes);

}  // namespace twinbed::tflite
