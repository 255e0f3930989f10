#include "tb/tflite/layers.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include <fmt/core.h>

#include "tb/tflite/geometry.h"
#include "tb/tflite/weighted_layers.h"

namespace twinbed::tflite {
namespace {

std::string c_quantization(const Tensor& tensor) {
    return fmt::format("(struct quantization){{{}, {}}}", c_float(tensor.scale()), tensor.zero());
}

void write_pool(const Node& node, LayerWriter& writer) {
    const char* average = node.op().operation == Operation::average_pool_2d ? "true" : "false";
    writer.call(writer.typed("pool_2d"),
                {writer.window(window_of(node)), average, writer.input(), writer.stage("", {}), writer.output()});
}

void write_add(const Node& node, LayerWriter& writer) {
    const auto [whole, repeated] = addends_of(node);
    const std::int64_t size = node.in(repeated).elements();
    std::vector<std::string> arguments{std::to_string(node.out().elements() / size), std::to_string(size),
                                       writer.input(whole), writer.input(repeated)};
    // int8 inputs are brought to one scale, which is so fine that rounding them hardly shows in the sum.
    constexpr int gain = 1 << 20;
    const double shared_scale = 2.0 * std::max(node.in(0).scale(), node.in(1).scale());
    const auto addend = [&](const Tensor& tensor) {
        const Factor factor = factor_for(tensor.scale() / shared_scale);
        return fmt::format("{{.zero = {}, .gain = {}, .factor = {{{}, {}}}}}", tensor.zero(), gain, factor.multiplier,
                           factor.shift);
    };
    if (node.in().is_int8()) {
        writer.parameters("addend", "addends[]", {addend(node.in(whole)), addend(node.in(repeated))});
        arguments.emplace_back("addends");
    }
    arguments.push_back(writer.stage("", {shared_scale / gain / node.out().scale()}));
    arguments.push_back(writer.output());
    writer.call(writer.typed("add"), arguments);
}

void write_softmax(const Node& node, LayerWriter& writer) {
    const std::int64_t size = node.in().shape.back();
    writer.call(writer.typed("softmax"),
                {std::to_string(node.in().elements() / size), std::to_string(size), writer.input(),
                 c_float(node.op().beta * node.in().scale()), c_quantization(node.out()), writer.output()});
}

void write_reduction(const Node& node, const Reduction& reduction, LayerWriter& writer) {
    // For int8, the division is part of the change of scale.
    const double share = 1.0 / static_cast<double>(reduction.count);
    const std::string gain = node.in().is_int8() ? "1" : c_float(static_cast<float>(share));
    writer.call(writer.typed("reduce"),
                {std::to_string(reduction.outer), std::to_string(reduction.count), std::to_string(reduction.inner),
                 writer.input(), std::to_string(node.in().zero()), gain,
                 writer.stage("", {share * node.in().scale() / node.out().scale()}), writer.output()});
}

/// The kernel always takes four dimensions.
std::string c_four(const char* field, Shape values, std::int64_t filler) {
    values.insert(values.begin(), 4 - values.size(), filler);
    return fmt::format(".{} = {{{}, {}, {}, {}}}", field, values[0], values[1], values[2], values[3]);
}

void write_pad(const Node& node, LayerWriter& writer) {
    const Numbers<std::int32_t> amounts{node.in(1).data};
    Shape before;
    for (int i = 0; i < amounts.size(); i += 2) before.push_back(amounts[i]);
    const std::string padding = writer.parameters(
        "padding", "padding",
        {c_four("in", node.in().shape, 1), c_four("out", node.out().shape, 1), c_four("before", before, 0)});
    writer.call(writer.typed("pad"), {padding, writer.input(), std::to_string(node.in().zero()), writer.output()});
}

/// For activations, and for changes of type or scale.
void write_elementwise(const Node& node, LayerWriter& writer) {
    if (node.in().type == node.out().type) return write_reduction(node, {.inner = node.in().elements()}, writer);
    const bool to_int8 = node.out().is_int8();
    writer.call(to_int8 ? "quantize" : "dequantize",
                {std::to_string(node.in().elements()), writer.input(), c_quantization(to_int8 ? node.out() : node.in()),
                 writer.output()});
}

}  // namespace

LayerCode write_layer(const Node& node, const Target& target, std::string& constants_file) {
    LayerWriter writer(node, constants_file);
    switch (node.op().operation) {
        case Operation::conv_2d:
        case Operation::depthwise_conv_2d: write_convolution(node, target, writer); break;
        case Operation::fully_connected: write_fully_connected(node, writer); break;
        case Operation::average_pool_2d:
        case Operation::max_pool_2d: write_pool(node, writer); break;
        case Operation::add: write_add(node, writer); break;
        case Operation::softmax: write_softmax(node, writer); break;
        case Operation::mean: write_reduction(node, reduction_of(node), writer); break;
        case Operation::pad: write_pad(node, writer); break;
        case Operation::quantize:
        case Operation::dequantize:
        case Operation::relu:
        case Operation::relu6: write_elementwise(node, writer); break;
        case Operation::reshape:
        case Operation::squeeze: writer.code().body = "    // The output has the same bytes as the input.\n"; break;
    }
    return writer.code();
}

}  // namespace twinbed::tflite
