#include "models/blas/blas.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "models/core/error.h"
#include "models/core/random.h"

namespace twinbed::blas {
namespace {

std::vector<float> random_values(Random& random, std::int64_t count) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(2 * random.uniform() - 1); });
    return values;
}

/// FP32 loses at most 2^-24 of the terms' magnitude per addition. TF32 would lose 2^-11 in a single term.
bool element_is_right(const Product& p, std::int64_t row, std::int64_t column) {
    double sum = 0;
    double magnitude = 0;
    for (std::int64_t i = 0; i < p.k; ++i) {
        const double a = p.transpose_a ? p.a[row * p.k + i] : p.a[i * p.m + row];
        const double b = p.transpose_b ? p.b[i * p.n + column] : p.b[column * p.k + i];
        sum += a * b;
        magnitude += std::abs(a * b);
    }
    return std::abs(p.c[column * p.m + row] - sum) <= (p.k + 1) * 0x1p-24 * magnitude;
}

void check_shape(Library library, Random& random, std::int64_t m, std::int64_t n, std::int64_t k) {
    const std::vector<float> a = random_values(random, m * k);
    const std::vector<float> b = random_values(random, k * n);
    for (int transposes = 0; transposes < 4; ++transposes) {
        std::vector<float> c(m * n, NAN);
        const Product product{m, n, k, (transposes & 1) != 0, (transposes & 2) != 0, a.data(), b.data(), c.data()};
        multiply(library, product);
        int wrong = 0;
        for (std::int64_t index = 0; index < m * n; ++index) wrong += !element_is_right(product, index % m, index / m);
        EXPECT_EQ(wrong, 0) << m << " x " << n << " x " << k << ", transposes " << transposes;
    }
}

void check_products(Library library) {
    Random random(1, "shapes");
    for (int shape = 0; shape < 20; ++shape) {
        const std::int64_t m = 1 + random.below(70);
        const std::int64_t n = 1 + random.below(70);
        check_shape(library, random, m, n, 1 + random.below(70));
    }
    check_shape(library, random, 1, 1, 1);
    check_shape(library, random, 1, 33, 500);
    check_shape(library, random, 256, 128, 64);
    check_shape(library, random, 3, 4, 0);
    check_shape(library, random, 0, 4, 3);
}

/// Asks the driver itself, so that a fault in the code under test cannot pass for a missing GPU.
bool has_gpu() {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    void* start = driver ? dlsym(driver, "cuInit") : nullptr;
    return start && reinterpret_cast<int (*)(unsigned)>(start)(0) == 0;
}

constexpr bool has_toolkit = TWINBED_HAS_CUDA;

TEST(Blas, OpenBlasAgreesWithPlainLoops) { check_products(Library::openblas); }

TEST(Blas, CublasAgreesWithPlainLoops) {
    if (!has_toolkit || !has_gpu()) GTEST_SKIP() << "this needs the CUDA toolkit and a GPU";
    load(Library::cublas);
    check_products(Library::cublas);
}

TEST(Blas, CublasSaysWhatIsMissingEachTime) {
    if (has_toolkit && has_gpu()) GTEST_SKIP() << "nothing is missing";
    for (int attempt = 0; attempt < 2; ++attempt) {
        try {
            load(Library::cublas);
            FAIL() << "cuBLAS was loaded";
        } catch (const InputError& error) {
            EXPECT_PRED_FORMAT2(testing::IsSubstring, has_toolkit ? "NVIDIA driver" : "without the CUDA toolkit",
                                error.what());
        }
    }
}

TEST(Blas, RefusesSizesThatBlasCannotTake) {
    for (const std::int64_t k : {std::int64_t{-1}, std::int64_t{1} << 31}) {
        EXPECT_THROW(multiply(Library::openblas, {1, 1, k, false, false, nullptr, nullptr, nullptr}),
                     std::runtime_error);
    }
}

}  // namespace
}  // namespace twinbed::blas
