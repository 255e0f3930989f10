#pragma once

#include <filesystem>
#include <string>

#include "tb/os/descriptor.h"

// No child inherits these descriptors unless they are passed on. All throw std::system_error.

namespace twinbed::opencl {

Descriptor file_in_memory(std::string_view contents);
std::pair<Descriptor, Descriptor> socket_pair(int type);

/// Such as "bin/aoc", in the build that this driver belongs to.
std::filesystem::path built(const std::string& name);

}  // namespace twinbed::opencl
