#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "models/core/scope.h"

namespace twinbed {

/// A new folder that goes away with this object. Throws std::system_error.
class TemporaryFolder : Pinned {
public:
    explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path()) {
        std::string pattern = parent / "twinbed-XXXXXX";
        if (!mkdtemp(pattern.data()))
            throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + parent.string());
        path_ = std::filesystem::absolute(pattern);
    }

    ~TemporaryFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace twinbed
