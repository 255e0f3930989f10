#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace twinbed::gpu {

/// Values from 0 to just below 1, which depend on the run's seed and this name.
std::vector<float> random_matrix(const std::string& name, std::int64_t elements);

/// Throws InputError if the computer that runs the simulation has less memory than computing will need.
void require_real_memory(std::int64_t bytes);

/// What FP32 may lose in an element of a product with this inner size, in any order of summing.
double tolerance_for(std::int64_t inner_size);

/// The tolerance is both relative and absolute, as in NumPy's allclose().
inline bool is_close(double value, double expected, double tolerance) {
    return std::abs(value - expected) <= tolerance * (1 + std::abs(expected));
}

/// A column-major product: C is m x n, and k is the inner size.
struct ProductView {
    std::int64_t m, n, k;
    std::span<const float> a, b, c;
};

/// Checks the corners and a thousand other elements by plain sums in double, without any library.
bool passes_spot_check(const ProductView& product);

}  // namespace twinbed::gpu
