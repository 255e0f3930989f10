#include "tb/tflite/checks.h"

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "models/core/error.h"
#include "tb/tflite/geometry.h"

namespace twinbed::tflite {
namespace {

void require_sound(bool sound, std::string_view otherwise) {
    if (!sound) throw InputError(fmt::format("{}; convert the model again", otherwise));
}

void require_type(const Tensor& tensor, Type type, const char* role) {
    if (tensor.type == type) return;
    throw InputError(fmt::format("{} {} where {} is needed; convert the whole model to int8 or to float32", role,
                                 describe(tensor.type), describe(type)));
}

void require_output_shape(const Node& node, const Shape& shape) {
    require_sound(node.out().shape == shape,
                  fmt::format("its output is {} where {} is computed", describe(node.out().shape), describe(shape)));
}

void require_output_elements(const Node& node, std::int64_t elements) {
    require_sound(node.out().elements() == elements,
                  fmt::format("its output has {} elements where {} are computed", node.out().elements(), elements));
}

void require_same_scale(const Node& node) {
    require_sound(node.in().scale() == node.out().scale() && node.in().zero() == node.out().zero(),
                  "its input and output differ in scale or zero point");
}

void check_scales(const Tensor& tensor) {
    require_sound(tensor.scales.size() > 0 && tensor.zero_points.size() > 0,
                  "an int8 tensor has no scale or zero point");
    for (std::int64_t i = 0; i < tensor.scales.size(); ++i) {
        require_sound(std::isfinite(tensor.scales[i]) && tensor.scales[i] > 0, "a scale is not a positive number");
    }
}

/// For what flows between layers, as opposed to weights and parameters.
void check_values(const Tensor& tensor) {
    if (tensor.type == Type::int32) throw InputError("computing in int32 is not supported; use int8 or float32");
    if (!tensor.is_int8()) return;
    require_sound(tensor.scales.size() <= 1, "a tensor other than weights has several scales");
    check_scales(tensor);
    require_sound(tensor.zero_points[0] >= INT8_MIN && tensor.zero_points[0] <= INT8_MAX,
                  "a zero point is not an int8");
}

void check_constant(const Tensor& tensor, Type type, const char* role) {
    if (!tensor.is_constant())
        throw InputError(fmt::format("{} not constant; freeze the model before converting", role));
    require_type(tensor, type, role);
}

void check_weights(const Node& node) {
    const Tensor& weights = node.in(1);
    const std::int64_t channels = weights.shape[channel_axis(node)];
    check_constant(weights, node.in().type, "its weights are");
    if (node.has_input(2)) {
        check_constant(node.in(2), weights.is_int8() ? Type::int32 : Type::float32, "its bias is");
        require_sound(node.in(2).elements() == channels, "its bias does not have one value for each channel");
    }
    if (!weights.is_int8()) return;
    const bool per_channel = weights.scales.size() == channels && weights.quantized_axis == channel_axis(node);
    require_sound(weights.scales.size() == 1 || per_channel, "its weights have neither one scale nor one per channel");
    require_sound(weights.zero_points.size() <= channels, "its weights have too many zero points");
    check_scales(weights);
    for (std::int64_t i = 0; i < weights.zero_points.size(); ++i) {
        if (weights.zero_points[i] != 0) throw InputError("its weights have a zero point; quantise them symmetrically");
    }
}

void check_convolution(const Node& node) {
    const Window window = window_of(node);
    const Shape& weights = node.in(1).shape;
    const std::int64_t depth = node.in().shape[3];
    if (node.op().operation == Operation::depthwise_conv_2d) {
        require_sound(weights[0] == 1 && weights[3] % depth == 0, "its weights do not fit its input");
    } else if (weights[3] != depth) {
        throw InputError(
            fmt::format("its weights take {} of {} channels; use a convolution without groups", weights[3], depth));
    }
    check_weights(node);
    require_output_shape(node, {1, window.out.y, window.out.x, weights[channel_axis(node)]});
}

void check_fully_connected(const Node& node) {
    const Shape& weights = node.in(1).shape;
    require_sound(weights.size() == 2 && node.in().elements() % weights[1] == 0, "its weights do not fit its input");
    check_weights(node);
    require_output_elements(node, node.in().elements() / weights[1] * weights[0]);
}

void check_pool(const Node& node) {
    const Window window = window_of(node);
    require_same_scale(node);
    require_output_shape(node, {1, window.out.y, window.out.x, node.in().shape[3]});
}

void check_add(const Node& node) {
    require_type(node.in(1), node.in().type, "its second input is");
    check_values(node.in(1));
    require_output_elements(node, node.in(addends_of(node).whole).elements());
}

void check_mean(const Node& node) {
    check_constant(node.in(1), Type::int32, "its axes are");
    const Reduction reduction = reduction_of(node);
    require_output_elements(node, reduction.outer * reduction.inner);
}

void check_pad(const Node& node) {
    check_constant(node.in(1), Type::int32, "its amounts are");
    if (node.in().rank() > 4) throw InputError("it pads more than 4 dimensions; reshape its input first");
    const Numbers<std::int32_t> amounts{node.in(1).data};
    Shape shape = node.in().shape;
    require_sound(amounts.size() == 2 * std::ssize(shape), "its amounts do not fit its input");
    for (int i = 0; i < amounts.size(); ++i) {
        require_sound(amounts[i] >= 0, "it pads by a negative amount");
        shape[i / 2] += amounts[i];
    }
    require_same_scale(node);
    require_output_shape(node, shape);
}

void check_types(const Node& node) {
    check_values(node.in());
    check_values(node.out());
    Type type = node.in().type;
    if (node.op().operation == Operation::quantize) type = Type::int8;
    if (node.op().operation == Operation::dequantize) {
        require_type(node.in(), Type::int8, "its input is");
        type = Type::float32;
    }
    require_type(node.out(), type, "its output is");
}

void check_layer(const Node& node) {
    check_types(node);
    switch (node.op().operation) {
        case Operation::conv_2d:
        case Operation::depthwise_conv_2d: return check_convolution(node);
        case Operation::fully_connected: return check_fully_connected(node);
        case Operation::average_pool_2d:
        case Operation::max_pool_2d: return check_pool(node);
        case Operation::add: return check_add(node);
        case Operation::mean: return check_mean(node);
        case Operation::pad: return check_pad(node);
        case Operation::softmax:
            require_sound(node.op().beta >= 0 && std::isfinite(node.op().beta * node.in().scale()),
                          "its beta is out of range");
            require_sound(node.in().rank() > 0, "its input is a scalar");
            return require_output_shape(node, node.in().shape);
        case Operation::reshape:
        case Operation::squeeze: require_sound(!node.in().is_constant(), "it reshapes a constant"); [[fallthrough]];
        default: return require_output_elements(node, node.in().elements());
    }
}

void check_order(const Node& node, std::vector<bool>& written) {
    for (const int input : node.op().inputs) {
        require_sound(written[input] || node.model.tensors[input].is_constant(),
                      "it reads a tensor that has no value yet");
    }
    require_sound(!written[node.op().output] && !node.out().is_constant(),
                  "it writes a tensor that has a value already");
    written[node.op().output] = true;
}

}  // namespace

void check_model(const Model& model) {
    require_sound(!model.tensors[model.input].is_constant(), "the input is a constant");
    check_values(model.tensors[model.input]);
    std::vector<bool> written(model.tensors.size());
    written[model.input] = true;
    for (int index = 0; index < std::ssize(model.operators); ++index) {
        const Node node{model, index};
        try {
            check_order(node, written);
            check_layer(node);
        } catch (const InputError& error) {
            throw InputError(fmt::format("layer {} ({}): {}", index, name_of(node.op().operation), error.what()));
        }
    }
    for (const int output : model.outputs) require_sound(written[output], "no layer computes an output");
}

}  // namespace twinbed::tflite
