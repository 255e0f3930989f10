#include "tools/measure_gpu/preset_file.h"

#include <cerrno>
#include <cstdio>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "models/core/error.h"

namespace twinbed::measure_gpu {
namespace {

namespace fs = std::filesystem;

std::string cannot_write(const fs::path& file, int error_number) {
    return fmt::format("cannot write {} ({}); choose another file", file.string(),
                       std::generic_category().message(error_number));
}

// These two leave the reason for a failure in errno.

bool write_new(const char* file, std::string_view text) {
    std::FILE* stream = std::fopen(file, "wx");
    if (!stream) return false;
    const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
    return std::fclose(stream) == 0 && written;
}

bool give_name(const char* part, const char* file, bool overwrite) {
    if (overwrite) return std::rename(part, file) == 0;
    // The file may have appeared since the check. Some file systems have only one of these two ways to refuse then.
    return link(part, file) == 0 || renameat2(AT_FDCWD, part, AT_FDCWD, file, RENAME_NOREPLACE) == 0;
}

}  // namespace

void check_destination(const fs::path& file, bool overwrite) {
    std::error_code error;
    const fs::file_status status = fs::symlink_status(file, error);
    if (!file.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
        throw InputError(fmt::format("'{}' is not a plain file; name one, such as my-gpu.yaml", file.string()));
    }
    if (fs::exists(status) && !overwrite) {
        throw InputError(fmt::format("{} exists already; choose another name, or add --overwrite", file.string()));
    }
    const fs::path folder = file.parent_path() / ".";
    if (access(folder.c_str(), W_OK) != 0) throw InputError(cannot_write(file, errno));
}

void write_preset(const fs::path& file, std::string_view text, bool overwrite) {
    const std::string part = fmt::format("{}.{}.part", file.string(), getpid());
    const bool done = write_new(part.c_str(), text) && give_name(part.c_str(), file.c_str(), overwrite);
    const int error_number = errno;
    unlink(part.c_str());
    if (!done) throw std::runtime_error(cannot_write(file, error_number));
}

}  // namespace twinbed::measure_gpu
