#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "tb/tflite/operations.h"

// A model as its file states it. It points into the file's bytes, and holds none of the file's names.

namespace twinbed::tflite {

// These keep every index of the firmware within 32 bits, and every product of two sizes within 64.
inline constexpr std::int64_t max_file_size = 64 << 20;
inline constexpr std::int64_t max_elements = 1 << 24;
inline constexpr int max_rank = 6;
inline constexpr int max_layers = 1024;
inline constexpr int max_model_outputs = 64;
inline constexpr int max_window = 4096;  ///< for its size, stride and dilation

/// An array in the file, where it need not be aligned.
template <class T>
struct Numbers {
    std::span<const char> bytes{};

    std::int64_t size() const { return bytes.size() / sizeof(T); }
    T operator[](std::int64_t index) const {
        T value{};
        std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
        return value;
    }
};

// The values are those of the file format.
enum class Type { float32 = 0, int32 = 2, int8 = 9 };
enum class Activation { none, relu, relu_n1_to_1, relu6 };

using Shape = std::vector<std::int64_t>;

struct Tensor {
    Type type = Type::float32;
    Shape shape{};
    std::span<const char> data{};  ///< empty unless it is a constant
    Numbers<float> scales{};
    Numbers<std::int64_t> zero_points{};
    int quantized_axis = 0;

    bool is_constant() const { return !data.empty(); }
    bool is_int8() const { return type == Type::int8; }
    int rank() const { return static_cast<int>(shape.size()); }
    std::int64_t elements() const;
    int element_size() const { return is_int8() ? 1 : 4; }
    std::int64_t size() const { return elements() * element_size(); }
    float scale() const { return is_int8() ? scales[0] : 1; }
    int zero() const { return is_int8() ? static_cast<int>(zero_points[0]) : 0; }
};

struct Pair {
    std::int64_t y = 1;
    std::int64_t x = 1;

    bool operator==(const Pair&) const = default;
};

struct Operator {
    Operation operation = Operation::add;
    std::vector<int> inputs{};  ///< without an optional one that is left out
    int output = 0;
    Activation activation = Activation::none;
    bool same_padding = false;
    Pair stride{};
    Pair dilation{};
    Pair pool{};
    float beta = 0;
};

struct Model {
    std::vector<Tensor> tensors;  ///< those that are used, in the order of their first use
    std::vector<Operator> operators;
    int input = 0;
    std::vector<int> outputs;
};

/// An operator together with its tensors.
struct Node {
    const Model& model;
    int index;

    const Operator& op() const { return model.operators[index]; }
    bool has_input(int position) const { return position < static_cast<int>(op().inputs.size()); }
    const Tensor& in(int position = 0) const { return model.tensors[op().inputs.at(position)]; }
    const Tensor& out() const { return model.tensors[op().output]; }
};

std::int64_t product(std::span<const std::int64_t> dimensions);

/// Such as "49x10x1", without a batch of 1.
std::string describe(const Shape& shape);

/// Such as "int8", for any type of the file format.
std::string describe(Type type);

/// Such as "2", or "2x1" if the two differ.
std::string describe(Pair pair);

}  // namespace twinbed::tflite
