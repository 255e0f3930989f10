#include "models/gpu/kernel.h"

namespace twinbed::gpu {
namespace {

class Saxpy final : public Kernel {
public:
    using Kernel::Kernel;

private:
    Param<std::int64_t> n{this, "n", 1024, "Elements of each vector", between(1.0, 1e10)};
    Param<double> a{this, "a", 1, "The factor", between(-1e38, 1e38)};
    Argument x{this, "x", "A buffer of floats"};
    Argument y{this, "y", "Another, which gets the result"};

    Cost cost(const Chip& /*chip*/) const override {
        const auto elements = static_cast<double>(*n);
        return {.blocks = divide_up(*n, 256), .threads = 256, .flops = 2 * elements, .bytes = 12 * elements};
    }

    void compute(const Chip& /*chip*/) override {
        const std::vector<float> xs = x.load<float>(*n);
        std::vector<float> ys = y.load<float>(*n);
        for (std::int64_t index = 0; index < *n; ++index) ys[index] += static_cast<float>(*a) * xs[index];
        y.store(ys);
    }
};

const Kernels::Add<Saxpy> saxpy_kernel{"saxpy", "y = a x + y"};

}  // namespace
}  // namespace twinbed::gpu
