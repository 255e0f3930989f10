#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "models/core/scope.h"

namespace twinbed {

/// A new folder in TMPDIR that goes away with this object. Throws std::runtime_error.
class TemporaryFolder : Pinned {
public:
    TemporaryFolder() {
        const char* chosen = std::getenv("TMPDIR");
        const std::filesystem::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
        std::string pattern = parent / "twinbed-XXXXXX";
        if (!mkdtemp(pattern.data())) {
            throw std::runtime_error("cannot make a folder in " + parent.string() + " (" +
                                     std::generic_category().message(errno) +
                                     "); set TMPDIR to a folder that can be written");
        }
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
