#include "tb/tflite/layer_writer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/tflite/arena.h"

namespace twinbed::tflite {
namespace {

struct Bounds {
    float min;
    float max;
};

Bounds bounds_of(Activation activation) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    switch (activation) {
        case Activation::relu: return {0, infinity};
        case Activation::relu6: return {0, 6};
        case Activation::relu_n1_to_1: return {-1, 1};
        default: return {-infinity, infinity};
    }
}

int quantized_bound(float real, const Tensor& tensor) {
    const float steps = std::round(real / tensor.scale()) + static_cast<float>(tensor.zero());
    return static_cast<int>(std::clamp<float>(steps, INT8_MIN, INT8_MAX));
}

}  // namespace

Factor factor_for(double real) {
    // Beyond these, every result is 0 or saturates anyway.
    int exponent = 0;
    const double fraction = std::frexp(std::clamp(real, 0x1p-32, 0x1p16), &exponent);
    const std::int64_t multiplier = std::llround(std::ldexp(fraction, 31));
    if (multiplier > INT32_MAX) return {1 << 30, 30 - exponent};
    return {static_cast<std::int32_t>(multiplier), 31 - exponent};
}

std::string c_float(float number) {
    if (std::isinf(number)) return number < 0 ? "-INFINITY" : "INFINITY";
    const std::string digits = fmt::format("{}", number);
    return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

const char* c_type(Type type) {
    if (type == Type::float32) return "float";
    return type == Type::int8 ? "int8_t" : "int32_t";
}

std::string tensor_name(int tensor) { return fmt::format("tensor_{}", tensor); }

LayerWriter::LayerWriter(const Node& node, std::string& constants_file)
    : node_(node),
      constants_file_(constants_file),
      code_{{name_of(node.op().operation), describe(node.in().shape) + " -> " + describe(node.out().shape)}} {}

std::string LayerWriter::input(int position) {
    const Tensor& tensor = node_.in(position);
    if (!tensor.is_constant()) return tensor_name(node_.op().inputs[position]);
    return constant(c_type(tensor.type), fmt::format("input_{}", position), tensor.data);
}

std::string LayerWriter::constant(std::string_view type, std::string_view role, std::span<const char> bytes) {
    std::string name = fmt::format("{}_of_{}", role, node_.index);
    code_.constants += fmt::format("CONSTANT({}, {}, {}, {});\n", type, name, constants_file_.size(), bytes.size());
    constants_file_.append(bytes.data(), bytes.size());
    return name;
}

std::string LayerWriter::scratch(Type type, std::string_view name, std::int64_t elements) {
    code_.body += fmt::format("    {0}* const {1} = ({0}*)(scratch + {2});\n", c_type(type), name, code_.scratch_size);
    code_.scratch_size += whole_words(Tensor{type, {elements}}.size());
    return std::string(name);
}

std::string LayerWriter::parameters(std::string_view type, std::string_view name,
                                    const std::vector<std::string>& fields) {
    code_.body +=
        fmt::format("    static const struct {} {} = {{\n        {}}};\n", type, name, join(fields, ",\n        "));
    return fmt::format("&{}", name);
}

std::string LayerWriter::window(const Window& window) {
    const Operator& op = node_.op();
    std::string& shape = code_.layer.shape;
    shape += fmt::format(", {}x{} {}", window.kernel.y, window.kernel.x, op.same_padding ? "SAME" : "VALID");
    if (op.stride != Pair{1, 1}) shape += ", stride " + describe(op.stride);
    if (op.dilation != Pair{1, 1}) shape += ", dilation " + describe(op.dilation);
    return parameters(
        "window", "window",
        {fmt::format(".in = {{{}, {}, {}}}, .out = {{{}, {}, {}}}, .zero = {}", window.in.y, window.in.x,
                     node_.in().shape[3], window.out.y, window.out.x, node_.out().shape[3], node_.in().zero()),
         fmt::format(".height = {}, .width = {}, .pad_top = {}, .pad_left = {}", window.kernel.y, window.kernel.x,
                     window.pad_before.y, window.pad_before.x),
         fmt::format(".stride_y = {}, .stride_x = {}, .dilation_y = {}, .dilation_x = {}", op.stride.y, op.stride.x,
                     op.dilation.y, op.dilation.x)});
}

std::string LayerWriter::stage(const std::string& bias, const std::vector<double>& factors) {
    const Tensor& out = node_.out();
    const Bounds bounds = bounds_of(node_.op().activation);
    std::vector<std::string> fields;
    if (!bias.empty()) fields.push_back(".bias = " + bias);
    if (!out.is_int8()) {
        fields.push_back(fmt::format(".min = {}, .max = {}", c_float(bounds.min), c_float(bounds.max)));
        return parameters("stage_float", "stage", fields);
    }
    std::vector<Factor> fixed(factors.size());
    std::ranges::transform(factors, fixed.begin(), factor_for);
    if (fixed.size() == 1) {
        fields.push_back(".factors = " + parameters("factor", "factor",
                                                    {fmt::format(".multiplier = {}, .shift = {}", fixed[0].multiplier,
                                                                 fixed[0].shift)}));
    } else if (!fixed.empty()) {
        fields.push_back(
            fmt::format(".factors = {}, .per_channel = 1", constant("struct factor", "factors", bytes_of(fixed))));
    }
    fields.push_back(fmt::format(".zero = {}, .min = {}, .max = {}", out.zero(), quantized_bound(bounds.min, out),
                                 quantized_bound(bounds.max, out)));
    return parameters("stage_int8", "stage", fields);
}

void LayerWriter::call(std::string_view function, const std::vector<std::string>& arguments) {
    code_.body += fmt::format("    {}({});\n", function, join(arguments, ", "));
}

std::string LayerWriter::typed(std::string_view name) const {
    return fmt::format("{}_{}", name, node_.in().is_int8() ? "int8" : "float");
}

}  // namespace twinbed::tflite
