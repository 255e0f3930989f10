#include "tb/tflite/weighted_layers.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "tb/tflite/geometry.h"
#include "tb/tflite/offload.h"

namespace twinbed::tflite {
namespace {

std::int64_t output_channels(const Node& node) { return node.in(1).shape[channel_axis(node)]; }
std::int64_t macs_per_output(const Node& node) { return node.in(1).elements() / output_channels(node); }

/// From [out][height][width][in] to [out][in][height][width].
std::vector<char> in_planes(const Tensor& weights) {
    const std::int64_t taps = weights.shape[1] * weights.shape[2];
    const std::int64_t depth = weights.shape[3];
    const std::int64_t size = weights.element_size();
    std::vector<char> planes(weights.data.size());
    char* to = planes.data();
    for (std::int64_t out = 0; out < weights.shape[0]; ++out) {
        for (std::int64_t in = 0; in < depth; ++in) {
            for (std::int64_t tap = 0; tap < taps; ++tap) {
                to = std::copy_n(&weights.data[((out * taps + tap) * depth + in) * size], size, to);
            }
        }
    }
    return planes;
}

std::string declare_weights(const Node& node, LayerWriter& writer) {
    const Tensor& weights = node.in(1);
    if (node.op().operation != Operation::conv_2d)
        return writer.constant(c_type(weights.type), "weights", weights.data);
    return writer.constant(c_type(weights.type), "weights", in_planes(weights));
}

/// The bias of an int8 layer, less what an input of `zero` everywhere adds to each sum. It wraps as the sums do.
std::string declare_int_bias(const Node& node, int zero, LayerWriter& writer) {
    std::vector<std::uint32_t> bias(output_channels(node));
    const Numbers<std::int8_t> weights{node.in(1).data};
    const std::int64_t run = channel_axis(node) == 0 ? macs_per_output(node) : 1;  // weights in a row for one channel
    for (std::int64_t i = 0; i < weights.size();) {
        for (std::uint32_t& value : bias) {
            for (const std::int64_t end = i + run; i < end; ++i) value -= zero * weights[i];
        }
    }
    if (node.has_input(2)) {
        const Numbers<std::uint32_t> given{node.in(2).data};
        for (std::int64_t channel = 0; channel < given.size(); ++channel) bias[channel] += given[channel];
    }
    return writer.constant("int32_t", "bias", bytes_of(bias));
}

/// The bias as the CPU's kernels want it. Empty if there is none.
std::string declare_bias(const Node& node, LayerWriter& writer) {
    if (node.in().is_int8()) return declare_int_bias(node, node.in().zero(), writer);
    return node.has_input(2) ? writer.constant("float", "bias", node.in(2).data) : "";
}

std::vector<double> output_factors(const Node& node) {
    if (!node.in().is_int8()) return {};
    const Numbers<float> scales = node.in(1).scales;
    std::vector<double> factors(scales.size());
    for (std::int64_t i = 0; i < scales.size(); ++i)
        factors[i] = double{node.in().scale()} * scales[i] / node.out().scale();
    return factors;
}

void write_on_cpu(const Node& node, const Window& geometry, LayerWriter& writer) {
    const std::string window = writer.window(geometry);
    const std::string weights = declare_weights(node, writer);
    const std::string stage = writer.stage(declare_bias(node, writer), output_factors(node));
    if (node.op().operation == Operation::depthwise_conv_2d) {
        writer.call(writer.typed("depthwise_conv_2d"), {window, writer.input(), weights, stage, writer.output()});
        return;
    }
    const std::string patch = writer.scratch(node.in().type, "patch", macs_per_output(node));
    writer.call(writer.typed("conv_2d"), {window, writer.input(), weights, stage, patch, writer.output()});
}

void write_offloaded(const Node& node, const Window& geometry, const Target& target, LayerWriter& writer) {
    const bool is_int8 = node.in().is_int8();
    const auto [size, first] = job_for(geometry);
    const std::string window = writer.window(geometry);
    const std::string job = writer.parameters(
        "job", "job",
        {fmt::format(".height = {}, .width = {}, .first_y = {}, .first_x = {}", size.y, size.x, first.y, first.x)});
    const std::string weights = declare_weights(node, writer);
    // The int8 accelerators add the bias and subtract the zero point themselves. Vanilla has no bias.
    const std::string stage = writer.stage(is_int8 ? "" : declare_bias(node, writer), output_factors(node));
    const std::string planes = writer.scratch(node.in().type, "planes", size.y * size.x * node.in().shape[3]);
    const std::string sums =
        writer.scratch(is_int8 ? Type::int32 : Type::float32, "sums", size.y * size.x * output_channels(node));
    const std::string base = fmt::format("{:#x}", target.accelerator_base);

    writer.call(writer.typed("to_planes"), {window, job, writer.input(), planes});
    if (is_int8) {
        const char* driver = target.accelerator == Accelerator::qvanilla ? "run_qvanilla" : "run_qvanilla_timed";
        writer.call(driver, {base, window, job, planes, weights, declare_int_bias(node, 0, writer), sums});
    } else {
        writer.call("run_vanilla", {base, window, job, planes, weights, sums});
    }
    writer.call(writer.typed("from_planes"), {window, job, sums, stage, writer.output()});
}

}  // namespace

void write_convolution(const Node& node, const Target& target, LayerWriter& writer) {
    Layer& layer = writer.code().layer;
    layer.macs = node.out().elements() * macs_per_output(node);
    layer.why_on_cpu = why_on_cpu(node, target);
    layer.offloaded = layer.why_on_cpu.empty();
    if (layer.offloaded) {
        write_offloaded(node, window_of(node), target, writer);
    } else {
        write_on_cpu(node, window_of(node), writer);
    }
}

void write_fully_connected(const Node& node, LayerWriter& writer) {
    const std::int64_t depth = macs_per_output(node);
    writer.code().layer.macs = node.out().elements() * depth;
    const std::string weights = declare_weights(node, writer);
    const std::string stage = writer.stage(declare_bias(node, writer), output_factors(node));
    writer.call(writer.typed("fully_connected"),
                {std::to_string(node.in().elements() / depth), std::to_string(depth),
                 std::to_string(output_channels(node)), writer.input(), weights, stage, writer.output()});
}

}  // namespace twinbed::tflite
