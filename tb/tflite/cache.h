#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tb/tflite/compiler.h"

namespace twinbed::tflite {

/// The contents of files, by name.
using Sources = std::map<std::string, std::string>;

struct Build {
    std::filesystem::path folder;  ///< with the sources and the ELF
    bool was_cached = false;
};

/// Finds an earlier build of these sources by this compiler, or makes one. If the cache cannot be written, the folder
/// is a temporary one that lasts as long as the process. Several processes may do this at once.
Build build_cached(const Sources& sources, const Compiler& compiler);

}  // namespace twinbed::tflite
