#pragma once

#include "models/blas/blas.h"

namespace twinbed::blas {

/// Computes a product whose sizes are all between 1 and the largest int.
using Multiply = void (*)(const Product&);

/// These throw InputError.
Multiply load_openblas();
Multiply load_cublas();

/// The rows of A and B as they lie in memory, which BLAS calls their leading dimensions.
inline int rows_of_a(const Product& product) { return static_cast<int>(product.transpose_a ? product.k : product.m); }
inline int rows_of_b(const Product& product) { return static_cast<int>(product.transpose_b ? product.n : product.k); }

/// What twinbed-cublas.so exports. Throws std::runtime_error if there is no GPU to use.
extern "C" Multiply twinbed_start_cublas();

}  // namespace twinbed::blas
