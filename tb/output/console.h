#pragma once

#include <optional>

#include "tb/output/files.h"

namespace twinbed {

/// What the simulated programs print, which goes to console.txt.
class Console {
public:
    static constexpr const char* file_name = "console.txt";

    /// Both throw OutputError.
    void open(const std::filesystem::path& folder) { file_.emplace(folder / file_name); }
    void close() {
        if (file_) file_->close();
    }

    void print(std::string_view text) {
        if (file_) file_->write(text);
    }

private:
    std::optional<OutputFile> file_;
};

}  // namespace twinbed
