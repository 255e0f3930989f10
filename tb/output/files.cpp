#include "tb/output/files.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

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
    for (int attempt = 1;; ++attempt) {
        fs::path folder = attempt == 1 ? stem : fmt::format("{}-{}", stem, attempt);
        if (fs::create_directory(folder, error)) return folder;
        if (error) throw unusable(folder, error.message());
    }
}

}  // namespace

OutputError::OutputError(const fs::path& file, int error_number)
    : std::runtime_error(fmt::format("cannot write {} ({}); free some space, or choose another folder with --out",
                                     file.string(), std::generic_category().message(error_number))) {}

fs::path make_output_folder(const std::string& wanted, const std::string& scenario,
                            const std::vector<std::string>& files, bool overwrite) {
    if (wanted.empty()) return make_new_folder(scenario);
    fs::path folder = wanted;
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) throw unusable(folder, error.message());
    if (access(folder.c_str(), W_OK) != 0) throw unusable(folder, std::generic_category().message(errno));
    for (const std::string& file : files) {
        if (overwrite || !fs::exists(folder / file)) continue;
        throw InputError(fmt::format("{} exists already; choose another folder with --out, or add --overwrite",
                                     (folder / file).string()));
    }
    return folder;
}

OutputFile::OutputFile(fs::path path)
    : path_(std::move(path)), part_(path_.string() + ".part"), stream_(std::fopen(part_.c_str(), "wb")) {
    if (!stream_) throw OutputError(path_, errno);
}

OutputFile::~OutputFile() {
    if (!stream_) return;
    static_cast<void>(std::fclose(stream_));
    static_cast<void>(std::remove(part_.c_str()));
}

void OutputFile::write(std::string_view text) {
    if (error_ == 0 && std::fwrite(text.data(), 1, text.size(), stream_) != text.size()) error_ = errno;
}

void OutputFile::close() {
    if (error_ == 0 && (std::fflush(stream_) != 0 || std::ferror(stream_) != 0)) error_ = errno;
    if (error_ == 0 && std::rename(part_.c_str(), path_.c_str()) != 0) error_ = errno;
    if (error_ != 0) throw OutputError(path_, error_);
    if (std::fclose(std::exchange(stream_, nullptr)) != 0) throw OutputError(path_, errno);
}

void write_file(const fs::path& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.close();
}

}  // namespace twinbed
