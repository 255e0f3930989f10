#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tb/tflite/firmware.h"
#include "tb/tflite/geometry.h"
#include "tb/tflite/model.h"

// The C of one layer. It is made of numbers and of our own words only, so no text of a model file can get into it.

namespace twinbed::tflite {

struct LayerCode {
    Layer layer;
    std::string constants{};  ///< declarations that go before its function
    std::string body{};
    std::int64_t scratch_size = 0;  ///< of what the body calls `scratch`
};

/// As in the firmware: multiplier / 2^shift.
struct Factor {
    std::int32_t multiplier;
    std::int32_t shift;
};

Factor factor_for(double real);

/// A literal that is exactly this number.
std::string c_float(float number);
const char* c_type(Type type);
std::string tensor_name(int tensor);

template <class T>
std::span<const char> bytes_of(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Collects a layer's code. The functions that declare something return the C expression for it.
class LayerWriter {
public:
    /// The bytes of its constants go to the end of `constants_file`.
    LayerWriter(const Node& node, std::string& constants_file);

    std::string input(int position = 0);
    std::string output() const { return tensor_name(node_.op().output); }
    std::string constant(std::string_view type, std::string_view role, std::span<const char> bytes);
    std::string scratch(Type type, std::string_view name, std::int64_t elements);
    std::string parameters(std::string_view type, std::string_view name, const std::vector<std::string>& fields);

    /// Also adds it to the description of the layer.
    std::string window(const Window& window);

    /// How sums become outputs. `bias` may be empty. `factors` has one real number, or one for each channel, and counts
    /// only for int8.
    std::string stage(const std::string& bias, const std::vector<double>& factors);

    void call(std::string_view function, const std::vector<std::string>& arguments);

    /// The name of a kernel's variant for the type of the input.
    std::string typed(std::string_view name) const;

    LayerCode& code() { return code_; }

private:
    Node node_;
    std::string& constants_file_;
    LayerCode code_;
};

}  // namespace twinbed::tflite
