#include <algorithm>

#include <cblas.h>

#include "models/blas/libraries.h"
#include "models/blas/shared_library.h"
#include "models/core/interrupt.h"

namespace twinbed::blas {
namespace {

CBLAS_TRANSPOSE cblas_operation(bool transpose) { return transpose ? CblasTrans : CblasNoTrans; }

}  // namespace

Multiply load_openblas() {
    static const auto sgemm = reinterpret_cast<decltype(&cblas_sgemm)>(load_symbol(
        TWINBED_OPENBLAS_FILE, "cblas_sgemm", "install OpenBLAS, which Debian and Ubuntu call libopenblas-dev"));
    return [](const Product& p) {
        // Some columns of C at a time, about a second's work, so that Ctrl-C is heeded.
        const std::int64_t step =
            std::max<std::int64_t>((std::int64_t{1} << 35) / std::max<std::int64_t>(p.m * p.k, 1), 256);
        for (std::int64_t first = 0; first < p.n && !interrupt_requested(); first += step) {
            const float* b = p.b + (p.transpose_b ? first : first * rows_of_b(p));
            sgemm(CblasColMajor, cblas_operation(p.transpose_a), cblas_operation(p.transpose_b), p.m,
                  std::min(step, p.n - first), p.k, 1, p.a, rows_of_a(p), b, rows_of_b(p), 0, p.c + first * p.m, p.m);
        }
    };
}

}  // namespace twinbed::blas
