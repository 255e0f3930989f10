#include "models/mcu/convolution.h"

#include <algorithm>

#include "models/core/interrupt.h"

namespace twinbed::mcu {
namespace {

/// Adds one weight's terms to one channel of the output. `down` and `right` say where their inputs lie.
template <class Value>
void add_terms(const Convolution& shape, const Value* input, Value weight, std::int64_t down, std::int64_t right,
               Value* output) {
    const Value padding = Value{0} * weight;  // which is not 0 for an infinite one
    for (std::int64_t y = 0; y < shape.ih; ++y, output += shape.iw) {
        const bool row_exists = y + down >= 0 && y + down < shape.ih;
        const std::int64_t from = row_exists ? std::clamp<std::int64_t>(-right, 0, shape.iw) : 0;
        const std::int64_t to = row_exists ? std::clamp(shape.iw - right, from, shape.iw) : 0;
        for (std::int64_t x = 0; x < from; ++x) output[x] += padding;
        for (std::int64_t x = from; x < to; ++x) output[x] += input[(y + down) * shape.iw + x + right] * weight;
        for (std::int64_t x = to; x < shape.iw; ++x) output[x] += padding;
    }
}

template <class Value>
void add_all_terms(const Convolution& shape, const std::vector<Value>& input, const std::vector<Value>& kernel,
                   std::vector<Value>& output) {
    const std::int64_t plane = shape.ih * shape.iw;
    for (std::int64_t index = 0; index < shape.weights() && !interrupt_requested(); ++index) {
        const std::int64_t column = index % shape.kw;
        const std::int64_t row = index / shape.kw % shape.kh;
        const std::int64_t pair = index / (shape.kw * shape.kh);  // of an output and an input channel
        add_terms(shape, &input[pair % shape.ic * plane], kernel[index], row - shape.kh / 2, column - shape.kw / 2,
                  &output[pair / shape.ic * plane]);
    }
}

}  // namespace

void Convolution::accumulate(const std::vector<float>& input, const std::vector<float>& kernel,
                             std::vector<float>& output) const {
    add_all_terms(*this, input, kernel, output);
}

void Convolution::accumulate(const std::vector<std::uint32_t>& input, const std::vector<std::uint32_t>& kernel,
                             std::vector<std::uint32_t>& output) const {
    add_all_terms(*this, input, kernel, output);
}

}  // namespace twinbed::mcu
