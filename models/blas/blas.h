#pragma once

#include <cstdint>

namespace twinbed::blas {

enum class Library { openblas, cublas };

/// C = op(A) x op(B), dense and column-major as in BLAS: C is m x n, and k is the inner size.
struct Product {
    std::int64_t m, n, k;
    bool transpose_a, transpose_b;
    const float* a;
    const float* b;
    float* c;
};

/// Loads the library, once. Throws InputError, which says what is missing and what to do (no library, built without
/// the toolkit, no driver, no device).
void load(Library library);

/// Throws std::runtime_error if the library fails, as when the real GPU is out of memory.
/// After Ctrl-C it may leave C unfinished.
void multiply(Library library, const Product& product);

}  // namespace twinbed::blas
