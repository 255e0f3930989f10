#include <filesystem>

#include <fmt/core.h>

#include "models/blas/libraries.h"
#include "models/blas/shared_library.h"
#include "models/core/error.h"

namespace twinbed::blas {
namespace {

constexpr bool built_with_cuda = TWINBED_HAS_CUDA;

InputError cublas_unavailable(std::string_view reason) {
    return InputError(fmt::format("cannot use cuBLAS: {}, or compute with OpenBLAS", reason));
}

}  // namespace

Multiply load_cublas() {
    if (!built_with_cuda) {
        throw cublas_unavailable(
            "twinbed was built without the CUDA toolkit; install it and run cmake again with -DTWINBED_CUDA=ON");
    }
    try {
        const auto module = std::filesystem::read_symlink("/proc/self/exe").replace_filename("twinbed-cublas.so");
        void* start = load_symbol(module, "twinbed_start_cublas",
                                  "keep twinbed-cublas.so beside the program and the CUDA toolkit installed");
        return reinterpret_cast<decltype(&twinbed_start_cublas)>(start)();
    } catch (const std::runtime_error& error) {
        throw cublas_unavailable(error.what());
    }
}

}  // namespace twinbed::blas
