#include "models/blas/blas.h"

#include <algorithm>
#include <future>
#include <limits>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include "models/blas/libraries.h"

namespace twinbed::blas {
namespace {

/// The caller may be a SystemC thread, whose stack is too small for these libraries.
template <class Action>
void on_own_thread(Action action) {
    std::packaged_task<void()> task(action);
    std::future<void> outcome = task.get_future();
    std::thread(std::move(task)).join();
    outcome.get();
}

Multiply loaded(Library library) {
    if (library == Library::cublas) {
        static const Multiply cublas = load_cublas();
        return cublas;
    }
    static const Multiply openblas = load_openblas();
    return openblas;
}

void check_sizes(const Product& product) {
    constexpr int most = std::numeric_limits<int>::max();
    const auto [smallest, largest] = std::minmax({product.m, product.n, product.k});
    if (smallest >= 0 && largest <= most) return;
    throw std::runtime_error(fmt::format("cannot multiply with m = {}, n = {} and k = {}; BLAS takes 0 to {}",
                                         product.m, product.n, product.k, most));
}

}  // namespace

void load(Library library) {
    on_own_thread([library] { loaded(library); });
}

void multiply(Library library, const Product& product) {
    check_sizes(product);
    if (product.m == 0 || product.n == 0 || product.k == 0) {  // the libraries refuse a matrix without rows
        std::fill_n(product.c, product.m * product.n, 0.0F);
        return;
    }
    on_own_thread([&] { loaded(library)(product); });
}

}  // namespace twinbed::blas
