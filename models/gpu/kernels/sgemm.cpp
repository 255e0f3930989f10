#include "models/gpu/kernels/sgemm.h"

#include <array>

#include "models/blas/blas.h"

namespace twinbed::gpu {
namespace {

/// The part of C that one block computes.
struct Tile {
    std::int64_t rows;
    std::int64_t columns;
    double efficiency;  // beside the largest tile; assumed
};

constexpr auto tiles = std::to_array<Tile>(
    {{128, 128, 1.0}, {128, 64, 0.95}, {64, 128, 0.95}, {64, 64, 0.85}, {128, 32, 0.8}, {32, 128, 0.8}, {32, 32, 0.6}});

blas::Library library_of(const Chip& chip) {
    return *chip.compute == "cublas" ? blas::Library::cublas : blas::Library::openblas;
}

class SgemmKernel final : public Kernel {
public:
    using Kernel::Kernel;

private:
    Allowed sizes = between<std::int64_t>(1, Sgemm::largest_size);
    Param<std::int64_t> m{this, "m", 1024, "Rows of A and C", sizes};
    Param<std::int64_t> n{this, "n", 1024, "Columns of B and C", sizes};
    Param<std::int64_t> k{this, "k", 1024, "Columns of A, and rows of B", sizes};
    Argument a{this, "a", "The buffer with A"};
    Argument b{this, "b", "The buffer with B"};
    Argument c{this, "c", "The buffer for C"};

    Sgemm call() const { return {{*m, *n, *k}, a, b, c}; }
    void prepare(const Chip& chip) override { Sgemm::load_library(chip); }
    Cost cost(const Chip& chip) const override { return call().cost(chip); }
    void compute(const Chip& chip) override { call().compute(chip); }
};

const Kernels::Add<SgemmKernel> sgemm_kernel{"sgemm", "C = A x B, for column-major matrices of floats"};

}  // namespace

/// Like the library, it picks the tile with which the SMs would be done first.
Cost Sgemm::cost(const Chip& chip) const {
    const auto [m, n, k, transposed] = shape_;
    Cost best;
    double least_time = HUGE_VAL;
    for (const Tile& tile : tiles) {
        const std::int64_t blocks = divide_up(m, tile.rows) * divide_up(n, tile.columns);
        const auto block_flops = static_cast<double>(2 * tile.rows * tile.columns * k);
        const double time = static_cast<double>(divide_up(blocks, *chip.sms)) * block_flops / tile.efficiency;
        if (time >= least_time) continue;
        least_time = time;
        best = {.blocks = blocks,
                .flops = static_cast<double>(blocks) * block_flops,
                .bytes = static_cast<double>(sizeof(float) * (m * k + k * n + m * n)),
                .efficiency = *chip.sgemm_efficiency * tile.efficiency};
    }
    return best;
}

void Sgemm::compute(const Chip& chip) {
    const auto [m, n, k, transposed] = shape_;
    c_.place(0, m * n, sizeof(float));
    const std::vector<float> a = a_.load<float>(m * k);
    const std::vector<float> b = b_.load<float>(k * n);
    std::vector<float> c(m * n);
    blas::multiply(library_of(chip), {m, n, k, transposed, transposed, a.data(), b.data(), c.data()});
    c_.store(c);
}

void Sgemm::load_library(const Chip& chip) {
    if (*chip.compute != "off") chip.compute.blamed_for([&] { blas::load(library_of(chip)); });
}

}  // namespace twinbed::gpu
