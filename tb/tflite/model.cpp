#include "tb/tflite/model.h"

#include <array>
#include <functional>
#include <numeric>

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed::tflite {

std::int64_t Tensor::elements() const { return product(shape); }

std::int64_t product(std::span<const std::int64_t> dimensions) {
    return std::accumulate(dimensions.begin(), dimensions.end(), std::int64_t{1}, std::multiplies());
}

std::string describe(const Shape& shape) {
    std::vector<std::string> parts;
    for (const std::int64_t dimension : shape) parts.push_back(std::to_string(dimension));
    if (shape.size() > 1 && shape[0] == 1) parts.erase(parts.begin());
    return parts.empty() ? "1" : join(parts, "x");
}

std::string describe(Type type) {
    static constexpr std::array names{"float32", "float16",   "int32",  "uint8",   "int64",      "string", "bool",
                                      "int16",   "complex64", "int8",   "float64", "complex128", "uint64", "resource",
                                      "variant", "uint32",    "uint16", "int4",    "bfloat16"};
    const auto code = static_cast<std::size_t>(type);
    return code < names.size() ? names[code] : fmt::format("type {}", code);
}

std::string describe(Pair pair) {
    return pair.y == pair.x ? std::to_string(pair.y) : fmt::format("{}x{}", pair.y, pair.x);
}

}  // namespace twinbed::tflite
