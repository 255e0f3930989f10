#include "models/blas/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "models/core/error.h"

namespace twinbed::blas {

void* load_symbol(const std::string& file, const char* symbol, const std::string& advice) {
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* address = library ? dlsym(library, symbol) : nullptr;
    if (!address) throw InputError(fmt::format("cannot load a library ({}); {}", dlerror(), advice));
    return address;
}

}  // namespace twinbed::blas
