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
    using std::runtime_error::runtime_error;
    OutputError(const std::filesystem::path& file, int error_number);
};

/// A file that gets its name only once it is whole. Until then it is <name>.part.
class OutputFile : Pinned {
public:
    /// A recording is one that --window and --signals limit. It warns before it fills the disk.
    enum class Kind { plain, recording };

    /// Throws OutputError.
    explicit OutputFile(std::filesystem::path path, Kind kind = Kind::plain);
    ~OutputFile();

    /// After an error the file gives its space back at once, and the error shows at close(). So a full disk does not
    /// cost the run its other results.
    void write(std::string_view text);

    /// Has a library write about `size` bytes to the stream.
    template <class Write>
    void write_through(std::size_t size, const Write& write) {
        if (error_ != 0) return;
        write(stream_);
        note_written(size);
    }

    /// Writes all out, but does not name the file yet. Both throw OutputError.
    void finish();
    void close();

    const std::filesystem::path& path() const { return path_; }

private:
    void note_written(std::size_t size);
    void give_up();

    std::filesystem::path path_;
    std::string part_;
    Kind kind_;
    std::FILE* stream_;
    int error_ = 0;
    bool is_named_ = false;
};

void write_file(const std::filesystem::path& path, std::string_view text);

/// Notes an OutputError and goes on, since one file's failure must not cost the others.
template <class Write>
void try_to_write(std::vector<std::string>& failures, const Write& write) {
    try {
        write();
    } catch (const OutputError& error) {
        failures.emplace_back(error.what());
    }
}

/// Writes to standard error. If that is closed or full the work goes on, where fmt::print() would throw.
void say(std::string_view text);

}  // namespace twinbed
