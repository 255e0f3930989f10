#pragma once

#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "models/core/scope.h"

namespace twinbed {

/// A file could not be written.
class OutputError : public std::runtime_error {
public:
    OutputError(const std::filesystem::path& file, int error_number);
};

/// Makes the folder for a run's files: `wanted`, or if that is empty a new one under out/ that is named after the
/// scenario. Throws InputError if it cannot be used, or if it already holds one of `files`.
std::filesystem::path make_output_folder(const std::string& wanted, const std::string& scenario,
                                         const std::vector<std::string>& files, bool overwrite);

/// A file that gets its name only once it is whole. Until then it is <name>.part.
class OutputFile : Pinned {
public:
    explicit OutputFile(std::filesystem::path path);
    ~OutputFile();

    /// An error shows at close(), so that a full disk does not cost the run its other results.
    void write(std::string_view text);

    /// Throws OutputError.
    void close();

    std::FILE* stream() const { return stream_; }
    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    std::string part_;
    std::FILE* stream_;
    int error_ = 0;
};

void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace twinbed
