#pragma once

#include "platforms/node.h"

namespace twinbed {

/// Reads a YAML or JSON file. Throws InputError for bad syntax, duplicate keys, and input past the limits.
Node read_yaml(const std::filesystem::path& file);

/// `name` stands for the file in messages.
Node parse_yaml(const std::string& text, const std::string& name);

}  // namespace twinbed
