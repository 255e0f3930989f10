#pragma once

#include <string>
#include <vector>

// Shared libraries that add models, GPU kernels and workloads. Only the user names them: no scenario or result can.

namespace twinbed {

/// Loads a plugin unless that has been done, and has this process's children load it too. Throws InputError.
void load_plugin(const std::string& file);

/// Those that TWINBED_PLUGINS names, with colons between them.
void load_inherited_plugins();

/// Their absolute paths.
const std::vector<std::string>& loaded_plugins();

}  // namespace twinbed
