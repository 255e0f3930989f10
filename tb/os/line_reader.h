#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string_view>

#include "models/core/error.h"

namespace twinbed {

/// Reads back, in little memory, a file of lines that twinbed has written and that may have any size.
class LineReader {
public:
    /// Throws InputError unless it is a regular file.
    explicit LineReader(const std::filesystem::path& file);

    /// The next line without its LF, valid until the next call. Throws InputError for one that is past the limit.
    std::optional<std::string_view> next();

    /// Whether the line just read ended with the file, and had no LF.
    bool was_cut_short() const { return stream_.eof(); }

    const Location& where() const { return where_; }

private:
    Location where_;
    std::ifstream stream_;
    std::unique_ptr<char[]> line_;  // NOLINT(*-avoid-c-arrays): unlike a vector's, its pages stay untouched
};

}  // namespace twinbed
