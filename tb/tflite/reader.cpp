#include "tb/tflite/reader.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "tb/tflite/flat_table.h"

namespace twinbed::tflite {
namespace {

// The numbers of the fields that are read.
struct ModelField {
    enum { version = 0, codes = 1, graphs = 2, buffers = 4 };
};
struct CodeField {
    enum { short_code = 0, custom_name = 1, code = 3 };
};
struct GraphField {
    enum { tensors, inputs, outputs, operators };
};
struct TensorField {
    enum { shape = 0, type = 1, buffer = 2, quantization = 4, sparsity = 6 };
};
struct QuantizationField {
    enum { scales = 2, zero_points = 3, axis = 6 };
};
struct BufferField {
    enum { data, offset, size };
};
struct OperatorField {
    enum { code, inputs, outputs, options_type, options };
};

constexpr std::uint32_t schema_version = 3;
constexpr int custom_code = 32;

/// A name from the file, made harmless for a terminal.
std::string printable_name(std::string_view name) {
    std::string text(name.substr(0, 40));
    std::ranges::replace_if(
        text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return text;
}

Activation read_activation(const FlatTable& options, int field) {
    const int code = options.scalar<std::uint8_t>(field);
    if (code <= static_cast<int>(Activation::relu6)) return static_cast<Activation>(code);
    if (code > 5) refuse_as_damaged();
    throw InputError(fmt::format("the fused activation {} is not supported; use RELU, RELU6, RELU_N1_TO_1 or none",
                                 code == 4 ? "TANH" : "SIGN_BIT"));
}

/// The file has the width first, and the height in the next field.
Pair read_pair(const FlatTable& options, int field, std::int32_t otherwise) {
    return {options.scalar(field + 1, otherwise), options.scalar(field, otherwise)};
}

/// The options of convolutions and pools begin alike.
void read_movement(const FlatTable& options, Operator& op) {
    const int padding = options.scalar<std::uint8_t>(0);
    if (padding > 1) refuse_as_damaged();
    op.same_padding = padding == 0;
    op.stride = read_pair(options, 1, 0);
}

void read_options(const FlatTable& options, Operator& op) {
    switch (op.operation) {
        case Operation::conv_2d:
        case Operation::depthwise_conv_2d: {
            // A depth multiplier comes in between, which the shapes give too.
            const int activation = op.operation == Operation::conv_2d ? 3 : 4;
            read_movement(options, op);
            op.activation = read_activation(options, activation);
            op.dilation = read_pair(options, activation + 1, 1);
            break;
        }
        case Operation::average_pool_2d:
        case Operation::max_pool_2d:
            read_movement(options, op);
            op.pool = read_pair(options, 3, 0);
            op.activation = read_activation(options, 5);
            break;
        case Operation::fully_connected:
            if (options.scalar<std::uint8_t>(1) != 0) {
                throw InputError("shuffled weights are not supported; convert the model with plain ones");
            }
            [[fallthrough]];
        case Operation::add: op.activation = read_activation(options, 0); break;
        case Operation::softmax: op.beta = options.scalar<float>(0); break;
        case Operation::relu: op.activation = Activation::relu; break;
        case Operation::relu6: op.activation = Activation::relu6; break;
        default: break;
    }
}

Shape read_shape(Numbers<std::int32_t> dimensions) {
    if (dimensions.size() > max_rank) {
        throw InputError(fmt::format("a tensor has {} dimensions; use at most {}", dimensions.size(), max_rank));
    }
    Shape shape;
    for (int i = 0; i < dimensions.size(); ++i) {
        shape.push_back(dimensions[i]);
        if (shape.back() < 1) throw InputError("a tensor is empty or has no fixed size; convert with fixed shapes");
        if (product(shape) > max_elements) {
            throw InputError(
                fmt::format("a tensor has over {} elements; use a smaller model", group_digits(max_elements)));
        }
    }
    return shape;
}

const Signature* find_signature(Operation operation) {
    const auto found = std::ranges::find(supported_operations(), operation, &Signature::operation);
    return found == supported_operations().end() ? nullptr : &*found;
}

/// Codes above 127 did not fit the first field, so a second was added. Old files have only the first.
Operation operation_of(const FlatTable& code) {
    return static_cast<Operation>(std::max<std::int32_t>(code.scalar<std::uint8_t>(CodeField::short_code),
                                                         code.scalar<std::int32_t>(CodeField::code)));
}

class ModelReader {
public:
    explicit ModelReader(std::span<const char> file)
        : file_(file), root_(FlatTable::root(file)), graph_(root_.element(ModelField::graphs, 0)) {}

    Model read() {
        if (const auto version = root_.scalar<std::uint32_t>(ModelField::version); version != schema_version) {
            throw InputError(fmt::format("the model has format version {}; convert it to {}", version, schema_version));
        }
        const std::int64_t layers = graph_.count(GraphField::operators);
        if (layers < 1 || layers > max_layers) {
            throw InputError(fmt::format("the model has {} layers; use one with 1 to {}", layers, max_layers));
        }
        refuse_unsupported(layers);
        read_ends();
        for (int i = 0; i < layers; ++i) model_.operators.push_back(read_operator(i));
        return model_;
    }

private:
    FlatTable code_of(int layer) const {
        const FlatTable op = graph_.element(GraphField::operators, layer);
        return root_.element(ModelField::codes, op.scalar<std::uint32_t>(OperatorField::code));
    }

    void refuse_unsupported(std::int64_t layers) const {
        std::set<std::string> names;
        for (int i = 0; i < layers; ++i) {
            const Operation operation = operation_of(code_of(i));
            if (static_cast<int>(operation) == custom_code) {
                names.insert(fmt::format("CUSTOM '{}'", printable_name(code_of(i).text(CodeField::custom_name))));
            } else if (find_signature(operation) == nullptr) {
                names.insert(name_of(operation));
            }
        }
        if (names.empty()) return;
        std::vector<std::string> supported;
        for (const Signature& signature : supported_operations()) supported.push_back(name_of(signature.operation));
        throw InputError(fmt::format("{} {} not supported; use only {}", join({names.begin(), names.end()}, ", "),
                                     names.size() == 1 ? "is" : "are", join(supported, ", ")));
    }

    void read_ends() {
        const auto inputs = graph_.numbers<std::int32_t>(GraphField::inputs);
        const auto outputs = graph_.numbers<std::int32_t>(GraphField::outputs);
        if (inputs.size() != 1) throw InputError(fmt::format("the model has {} inputs; use one with 1", inputs.size()));
        if (outputs.size() < 1 || outputs.size() > max_model_outputs) {
            throw InputError(
                fmt::format("the model has {} outputs; use one with 1 to {}", outputs.size(), max_model_outputs));
        }
        model_.input = use_tensor(inputs[0]);
        for (int i = 0; i < outputs.size(); ++i) model_.outputs.push_back(use_tensor(outputs[i]));
    }

    Operator read_operator(int layer) {
        const FlatTable table = graph_.element(GraphField::operators, layer);
        const Signature& signature = *find_signature(operation_of(code_of(layer)));
        const auto inputs = table.numbers<std::int32_t>(OperatorField::inputs);
        const auto outputs = table.numbers<std::int32_t>(OperatorField::outputs);
        if (inputs.size() < signature.min_inputs || inputs.size() > signature.max_inputs || outputs.size() != 1) {
            refuse_as_damaged();
        }
        Operator op{.operation = signature.operation};
        // The shape that RESHAPE is given is also that of its output.
        const std::int64_t used = only_reshapes(op.operation) ? 1 : inputs.size();
        for (int i = 0; i < used; ++i) {
            if (i < signature.min_inputs || inputs[i] != -1) op.inputs.push_back(use_tensor(inputs[i]));
        }
        op.output = use_tensor(outputs[0]);
        const FlatTable options = table.table(OperatorField::options);
        const bool is_read = options.exists() && signature.options_type != 0;
        if (is_read && table.scalar<std::uint8_t>(OperatorField::options_type) != signature.options_type) {
            refuse_as_damaged();
        }
        read_options(options, op);
        return op;
    }

    int use_tensor(std::int32_t in_file) {
        const auto [entry, is_new] = tensor_numbers_.try_emplace(in_file, static_cast<int>(model_.tensors.size()));
        if (is_new) model_.tensors.push_back(read_tensor(graph_.element(GraphField::tensors, in_file)));
        return entry->second;
    }

    Tensor read_tensor(const FlatTable& table) const {
        const FlatTable quantization = table.table(TensorField::quantization);
        Tensor tensor{.type = static_cast<Type>(table.scalar<std::uint8_t>(TensorField::type)),
                      .shape = read_shape(table.numbers<std::int32_t>(TensorField::shape)),
                      .data = read_buffer(table.scalar<std::uint32_t>(TensorField::buffer)),
                      .scales = quantization.numbers<float>(QuantizationField::scales),
                      .zero_points = quantization.numbers<std::int64_t>(QuantizationField::zero_points),
                      .quantized_axis = quantization.scalar<std::int32_t>(QuantizationField::axis)};
        if (tensor.type != Type::float32 && tensor.type != Type::int32 && tensor.type != Type::int8) {
            throw InputError(fmt::format("{} tensors are not supported; convert the model to int8 or float32",
                                         describe(tensor.type)));
        }
        if (table.table(TensorField::sparsity).exists()) {
            throw InputError("sparse tensors are not supported; convert the model without sparsity");
        }
        if (tensor.is_constant() && std::ssize(tensor.data) != tensor.size()) refuse_as_damaged();
        return tensor;
    }

    std::span<const char> read_buffer(std::uint32_t index) const {
        if (index == 0) return {};
        const FlatTable buffer = root_.element(ModelField::buffers, index);
        // Some converters put the data behind the tables. Offsets 0 and 1 both mean that this one did not.
        const auto offset = buffer.scalar<std::uint64_t>(BufferField::offset);
        if (offset <= 1) return buffer.numbers<char>(BufferField::data).bytes;
        const auto size = buffer.scalar<std::uint64_t>(BufferField::size);
        if (offset > file_.size() || size > file_.size() - offset) refuse_as_damaged();
        return file_.subspan(offset, size);
    }

    std::span<const char> file_;
    FlatTable root_;
    FlatTable graph_;
    std::map<std::int32_t, int> tensor_numbers_;
    Model model_;
};

}  // namespace

Model read_model(std::span<const char> file) {
    if (file.size() < 8 || std::string_view(&file[4], 4) != "TFL3") {
        throw InputError("this is not a TensorFlow Lite model; give a .tflite file");
    }
    return ModelReader(file).read();
}

}  // namespace twinbed::tflite
