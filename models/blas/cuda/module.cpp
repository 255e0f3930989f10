// twinbed-cublas.so. It is apart from the program, which therefore starts without CUDA's libraries.

#include "models/blas/cuda/runtime.h"
#include "models/blas/libraries.h"

namespace twinbed::blas {
namespace {

// It is never destroyed, because at exit the runtime may be gone first.
cublasHandle_t handle = nullptr;

cublasOperation_t cublas_operation(bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; }

void multiply_on_gpu(const Product& p) {
    const auto a = cuda::upload(p.a, p.m * p.k);
    const auto b = cuda::upload(p.b, p.k * p.n);
    const auto c = cuda::allocate<float>(p.m * p.n);
    const float one = 1;
    const float zero = 0;
    cuda::check(cublasSgemm(handle, cublas_operation(p.transpose_a), cublas_operation(p.transpose_b), p.m, p.n, p.k,
                            &one, a.get(), rows_of_a(p), b.get(), rows_of_b(p), &zero, c.get(), p.m),
                "multiply");
    cuda::download(p.c, c, p.m * p.n);
}

}  // namespace

Multiply twinbed_start_cublas() {
    cuda::count_devices();
    cuda::check(cublasCreate(&handle), "start");
    return multiply_on_gpu;
}

}  // namespace twinbed::blas
