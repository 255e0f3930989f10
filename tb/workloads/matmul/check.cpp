#include "tb/workloads/matmul/check.h"

#include <fmt/core.h>

#include "models/blas/blas.h"
#include "models/core/text.h"
#include "tb/workloads/gpu/matrices.h"

namespace twinbed::matmul {
namespace {

struct Differences {
    std::int64_t count = 0;
    std::int64_t row = 0;  // of the first, by columns
    std::int64_t column = 0;
};

/// In tiles, because one of the two matrices is read across its rows.
Differences compare(std::int64_t n, std::span<const float> by_rows, std::span<const float> by_columns) {
    constexpr std::int64_t tile = 16;
    const double tolerance = gpu::tolerance_for(n);
    Differences found{0, n, n};
    for (std::int64_t top = 0; top < n; top += tile) {
        for (std::int64_t column = 0; column < n; ++column) {
            for (std::int64_t row = top; row < std::min(top + tile, n); ++row) {
                if (gpu::is_close(by_columns[column * n + row], by_rows[row * n + column], tolerance)) continue;
                ++found.count;
                if (std::pair(column, row) < std::pair(found.column, found.row)) found = {found.count, row, column};
            }
        }
    }
    return found;
}

}  // namespace

std::string check_product(std::int64_t n, std::span<const float> a, std::span<const float> b,
                          std::span<const float> reply) {
    // Read by columns, the client's matrices are transposed, and the product of B's and A's is C by rows. The server
    // makes another call on other memory, and plain sums make sure that the library is not wrong in both.
    std::vector<float> own(n * n);
    blas::multiply(blas::Library::openblas, {n, n, n, false, false, b.data(), a.data(), own.data()});
    if (!gpu::passes_spot_check({n, n, n, b, a, own}))
        return "the client's own BLAS library fails a check by plain sums";
    const Differences found = compare(n, own, reply);
    if (found.count == 0) return {};
    return fmt::format("{} of {} elements differ, first C[{}][{}], which is {:.4g} and should be {:.4g}",
                       group_digits(found.count), group_digits(n * n), found.row, found.column,
                       reply[found.column * n + found.row], own[found.row * n + found.column]);
}

}  // namespace twinbed::matmul
