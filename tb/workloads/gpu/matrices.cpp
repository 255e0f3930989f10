#include "tb/workloads/gpu/matrices.h"

#include <algorithm>
#include <cmath>

#include <unistd.h>

#include "models/core/error.h"
#include "models/core/quantity.h"
#include "models/core/random.h"

namespace twinbed::gpu {

std::vector<float> random_matrix(const std::string& name, std::int64_t elements) {
    Random random(name);
    std::vector<float> values(elements);
    for (float& value : values) value = static_cast<float>(random.next() >> 40) * 0x1p-24F;
    return values;
}

void require_real_memory(std::int64_t bytes) {
    if (bytes <= sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) return;
    throw InputError("computing this takes " + format_size(bytes) +
                     " of memory, more than this computer has; set compute=off, which gives the same times");
}

double tolerance_for(std::int64_t inner_size) {
    // 1e-5 is the tolerance of the service's own client. Rounding errors grow with the root of the sum's length.
    return 1e-5 * std::max(1.0, std::sqrt(static_cast<double>(inner_size) / 2048));
}

bool passes_spot_check(const ProductView& product) {
    const std::int64_t m = product.m;
    const std::int64_t n = product.n;
    Random random("spot check");
    std::vector<std::int64_t> places{0, m - 1, m * (n - 1), m * n - 1};
    while (std::ssize(places) < std::min<std::int64_t>(m * n, 1000)) places.push_back(random.below(m * n));
    return std::ranges::all_of(places, [&product](std::int64_t place) {
        double sum = 0;
        for (std::int64_t inner = 0; inner < product.k; ++inner) {
            sum += double{product.a[inner * product.m + place % product.m]} *
                   product.b[place / product.m * product.k + inner];
        }
        return is_close(product.c[place], sum, tolerance_for(product.k));
    });
}

}  // namespace twinbed::gpu
