#include <cblas.h>

#include "models/blas/libraries.h"
#include "models/blas/shared_library.h"

namespace twinbed::blas {
namespace {

CBLAS_TRANSPOSE cblas_operation(bool transpose) { return transpose ? CblasTrans : CblasNoTrans; }

}  // namespace

Multiply load_openblas() {
    static const auto sgemm = reinterpret_cast<decltype(&cblas_sgemm)>(load_symbol(
        TWINBED_OPENBLAS_FILE, "cblas_sgemm", "install OpenBLAS, which Debian and Ubuntu call libopenblas-dev"));
    return [](const Product& p) {
        sgemm(CblasColMajor, cblas_operation(p.transpose_a), cblas_operation(p.transpose_b), p.m, p.n, p.k, 1, p.a,
              rows_of_a(p), p.b, rows_of_b(p), 0, p.c, p.m);
    };
}

}  // namespace twinbed::blas
