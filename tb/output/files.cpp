#include "tb/output/files.h"

#include <cerrno>
#include <utility>

#include <fmt/core.h>

#include "models/core/quantity.h"

namespace twinbed {
namespace {

constexpr const char* how_to_limit = "record less with --window FROM..TO or --signals GLOB";

std::string explain_write_error(const std::filesystem::path& file, int error_number, std::string_view other = {}) {
    const char* remedy = "check that its folder can be written";
    if (error_number == ENOSPC || error_number == EDQUOT) remedy = "free some space";
    if (error_number == EFBIG) remedy = "raise the limit on a file's size (ulimit -f)";
    if (error_number == EMFILE) remedy = "raise the limit on open files (ulimit -n)";
    return fmt::format("cannot write {} ({}); {}, or {}", file.string(), std::generic_category().message(error_number),
                       remedy, other.empty() ? "choose another folder" : other);
}

OutputError failure_of(const std::filesystem::path& file, int error_number, OutputFile::Kind kind) {
    return OutputError{
        explain_write_error(file, error_number, kind == OutputFile::Kind::recording ? how_to_limit : "")};
}

std::string rough_size(std::uintmax_t bytes) {
    return format_quantity(static_cast<double>(bytes - bytes % 1024), Unit::size, 3);
}

/// The recordings of a process fill one disk together.
class SpaceWatch {
public:
    void add(std::size_t size, const std::filesystem::path& file) {
        constexpr std::uintmax_t large = 1 << 30;
        taken_ += size;
        if (taken_ < next_look_) return;
        next_look_ = taken_ + std::min<std::uintmax_t>(taken_ / 8, 16 << 20);
        std::error_code unknown;
        const std::filesystem::path folder = file.parent_path();
        const std::filesystem::space_info space = std::filesystem::space(folder, unknown);
        // Some file systems report no size at all.
        if (unknown || space.capacity == 0) return;
        const bool is_tight = space.available < taken_;
        if ((!is_tight && taken_ < large) || std::exchange(is_tight ? said_tight_ : said_large_, true)) return;
        say(
            fmt::format("Warning: the recordings in {} have taken {}, and {} is left on that disk. Ctrl-C ends the run "
                        "and keeps them; then {}.\n",
                        folder.string(), rough_size(taken_), rough_size(space.available), how_to_limit));
    }

private:
    std::uintmax_t taken_ = 0;
    std::uintmax_t next_look_ = 1 << 16;
    bool said_large_ = false;
    bool said_tight_ = false;
};

}  // namespace

OutputError::OutputError(const std::filesystem::path& file, int error_number)
    : std::runtime_error(explain_write_error(file, error_number)) {}

OutputFile::OutputFile(std::filesystem::path path, Kind kind)
    : path_(std::move(path)), part_(path_.string() + ".part"), kind_(kind), stream_(std::fopen(part_.c_str(), "wbe")) {
    if (!stream_) throw failure_of(path_, errno, kind_);
}

OutputFile::~OutputFile() {
    if (!is_named_ && error_ == 0) give_up();
}

void OutputFile::give_up() {
    error_ = errno == 0 ? EIO : errno;
    if (stream_) static_cast<void>(std::fclose(std::exchange(stream_, nullptr)));
    static_cast<void>(std::remove(part_.c_str()));
}

void OutputFile::write(std::string_view text) {
    if (text.empty()) return;
    write_through(text.size(),
                  [&](std::FILE* stream) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream)); });
}

void OutputFile::note_written(std::size_t size) {
    static SpaceWatch recordings;
    if (std::ferror(stream_) != 0) {
        give_up();
        if (kind_ == Kind::recording)
            say(fmt::format("Warning: {}. The run goes on without it.\n", failure_of(path_, error_, kind_).what()));
    } else if (kind_ == Kind::recording) {
        recordings.add(size, path_);
    }
}

void OutputFile::finish() {
    // A network's file system may report a full disk only now.
    if (stream_ && std::fclose(std::exchange(stream_, nullptr)) != 0) give_up();
    if (error_ != 0) throw failure_of(path_, error_, kind_);
}

void OutputFile::close() {
    finish();
    is_named_ = std::rename(part_.c_str(), path_.c_str()) == 0;
    if (!is_named_) throw OutputError(path_, errno);
}

void write_file(const std::filesystem::path& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.close();
}

void say(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

}  // namespace twinbed
