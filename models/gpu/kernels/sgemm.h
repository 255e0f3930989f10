#pragma once

#include "models/gpu/kernel.h"

namespace twinbed::gpu {

/// C = op(A) x op(B) in FP32, column-major as cuBLAS has it. C is m x n, and k is the inner size.
class Sgemm final : public Work {
public:
    static constexpr std::int64_t largest_size = 65'536;

    /// Below this size, in any dimension, the cost model is not to be trusted, and a run says so in these words.
    static constexpr std::int64_t calibrated_from = 4096;
    static constexpr const char* rough_estimate =
        "This SGEMM time is rough: the model is within about 10% from 4,096 in every dimension, and can be off by a "
        "factor of two below 2,048. 'twinbed validate gpu/sgemm' lists its errors.";

    struct Shape {
        std::int64_t m;
        std::int64_t n;
        std::int64_t k;
        bool transposed = false;  ///< both A and B
    };

    Sgemm(Shape shape, Buffer a, Buffer b, Buffer c) : shape_(shape), a_(a), b_(b), c_(c) {}

    Cost cost(const Chip& chip) const override;
    void compute(const Chip& chip) override;

    /// Loads the library that compute() needs, so that a missing one is refused before the run. Throws InputError.
    static void load_library(const Chip& chip);

private:
    Shape shape_;
    Buffer a_;
    Buffer b_;
    Buffer c_;
};

}  // namespace twinbed::gpu
