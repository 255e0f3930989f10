#pragma once

#include <string>

namespace twinbed::blas {

/// Loads a shared library for the rest of the run, and finds a symbol in it. Throws InputError, ending in `advice`.
void* load_symbol(const std::string& file, const char* symbol, const std::string& advice);

}  // namespace twinbed::blas
