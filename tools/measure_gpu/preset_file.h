#pragma once

#include <filesystem>
#include <string_view>

namespace twinbed::measure_gpu {

/// Throws InputError if the file cannot or must not be written, so that nobody waits for measurements in vain.
void check_destination(const std::filesystem::path& file, bool overwrite);

/// The file appears whole or not at all. Throws std::runtime_error.
void write_preset(const std::filesystem::path& file, std::string_view text, bool overwrite);

}  // namespace twinbed::measure_gpu
