#include "tb/output/folder.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "models/core/error.h"
#include "models/core/text.h"

namespace twinbed {
namespace {

namespace fs = std::filesystem;

InputError unusable(const fs::path& folder, const std::string& reason) {
    return InputError(
        fmt::format("cannot write to the folder {} ({}); choose another with --out", folder.string(), reason));
}

fs::path make_new_folder(const std::string& scenario) {
    const fs::path as_path = scenario;
    const std::string name =
        as_path.has_extension() ? as_path.stem().string() : replace_all(as_path.relative_path().string(), "/", "-");
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 32> stamp{};
    const std::size_t length = std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    const std::string stem = fmt::format("out/{}-{}", name, std::string_view(stamp.data(), length));
    std::error_code error;
    fs::create_directories("out", error);
    if (error) throw unusable("out", error.message());
    for (int attempt = 1;; ++attempt) {
        fs::path folder = attempt == 1 ? stem : fmt::format("{}-{}", stem, attempt);
        if (fs::create_directory(folder, error)) return folder;
        if (error) throw unusable(folder, error.message());
    }
}

fs::path make_writable_folder(const fs::path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) throw unusable(folder, error.message());
    if (access(folder.c_str(), W_OK | X_OK) != 0) throw unusable(folder, std::generic_category().message(errno));
    return folder;
}

/// The folder whose files those in this one are to replace, or else this one itself.
fs::path destination_of(const fs::path& folder) {
    std::error_code missing;
    const bool waits = fs::canonical(folder, missing).filename() == OutputFolder::waiting_name;
    return waits ? fs::proximate(folder / "..") : folder;
}

}  // namespace

OutputFolder::OutputFolder(const std::string& wanted, const std::string& scenario, std::vector<std::string> files,
                           bool overwrite)
    : path_(wanted.empty() ? make_new_folder(scenario) : make_writable_folder(wanted)),
      work_(path_),
      files_(std::move(files)) {
    lock();
    std::error_code ignored;
    for (const std::string& name : files_) {
        const fs::path file = path_ / name;
        const fs::file_status status = fs::symlink_status(file, ignored);
        if (!fs::exists(status)) continue;
        if (fs::is_directory(status))
            throw InputError(file.string() + " is a folder; move it away, or choose another folder with --out");
        if (!overwrite)
            throw InputError(file.string() + " exists already; choose another folder with --out, or add --overwrite");
        work_ = path_ / waiting_name;
    }
    if (!replaces()) return;
    fs::remove_all(work_, ignored);
    make_writable_folder(work_);
}

OutputFolder::OutputFolder(const fs::path& begun, std::vector<std::string> files)
    : path_(destination_of(begun)), work_(begun), files_(std::move(files)), is_kept_(true) {
    if (access(work_.c_str(), W_OK) != 0) {
        throw InputError(fmt::format("cannot write to the folder {} ({}); copy it to a place where you can",
                                     work_.string(), std::generic_category().message(errno)));
    }
    lock();
}

OutputFolder::~OutputFolder() {
    std::error_code ignored;
    if (replaces() && !is_kept_) fs::remove_all(work_, ignored);
}

/// A file system that has no such locks goes without.
void OutputFolder::lock() {
    constexpr int tries = 20;
    lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    for (int tried = 0; flock(*lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tried) {
        if (tried == tries)
            throw InputError(fmt::format("another twinbed is at work in {}; wait for it, or end it", path_.string()));
        usleep(10'000);  // a child that a killed command was just starting has the lock for a moment
    }
}

// The file by which readers know a result goes first and comes last, so it never stands beside another result's files.
void OutputFolder::commit(const std::vector<std::string>& others) {
    if (!replaces()) return;
    keep();
    const auto require = [&](bool done, const fs::path& file) {
        if (done) return;
        throw OutputError(fmt::format("cannot replace {} ({}); remove it, and move the new files there from {}",
                                      file.string(), std::generic_category().message(errno), work_.string()));
    };
    for (const auto* names : {&std::as_const(files_), &others}) {
        for (const fs::path name : *names) {
            const fs::path file = path_ / name;
            if (name == name.filename()) require(unlink(file.c_str()) == 0 || errno == ENOENT || errno == EISDIR, file);
        }
    }
    std::vector<fs::path> written(fs::directory_iterator(work_), {});
    std::partition(written.begin(), written.end(),
                   [&](const fs::path& file) { return file.filename() != files_.front(); });
    for (const fs::path& file : written) {
        const fs::path place = path_ / file.filename();
        require(std::rename(file.c_str(), place.c_str()) == 0, place);
    }
    rmdir(work_.c_str());
    work_ = path_;
}

}  // namespace twinbed
