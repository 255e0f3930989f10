#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace twinbed {

/// Empty if it is not a plain file that can be read.
inline std::optional<std::string> read_whole_file(const std::filesystem::path& path) {
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    if (error) return std::nullopt;
    std::string bytes(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return std::nullopt;
    return bytes;
}

}  // namespace twinbed
