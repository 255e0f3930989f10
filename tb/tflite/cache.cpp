#include "tb/tflite/cache.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <list>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "models/core/scope.h"
#include "tb/os/whole_file.h"
#include "tb/output/files.h"

namespace twinbed::tflite {
namespace {

constexpr const char* stamp_name = "stamp";

/// A new folder that only its owner can enter. It goes away with this object, unless it was renamed.
class WorkFolder : Pinned {
public:
    explicit WorkFolder(const std::filesystem::path& parent) {
        std::string pattern = parent / "twinbed-build-XXXXXX";
        std::error_code ignored;
        if (!parent.empty() && mkdtemp(pattern.data()) != nullptr) path_ = std::filesystem::canonical(pattern, ignored);
    }

    ~WorkFolder() {
        std::error_code ignored;
        if (!path_.empty() && getpid() == owner_) std::filesystem::remove_all(path_, ignored);
    }

    /// Empty if it could not be made.
    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    pid_t owner_ = getpid();  // a forked child must leave it to its parent
};

/// Empty if there is no place for it.
std::filesystem::path cache_folder() {
    for (const auto& [variable, below] : {std::pair{"TWINBED_CACHE", "firmware"},
                                          {"XDG_CACHE_HOME", "twinbed/firmware"},
                                          {"HOME", ".cache/twinbed/firmware"}}) {
        const char* value = std::getenv(variable);
        std::error_code ignored;
        if (value != nullptr && *value != '\0') return std::filesystem::absolute(value, ignored) / below;
    }
    return {};
}

/// It only has to find the folder: a hit is decided by comparing the files themselves.
std::string cache_key(const Sources& sources, const Compiler& compiler) {
    const std::hash<std::string> hash;
    std::string summary = compiler.identity();
    for (const auto& [name, bytes] : sources) summary += fmt::format("{} {}\n", name, hash(bytes));
    return fmt::format("{:016x}", hash(summary));
}

/// Says who built the ELF, and shows whether it has changed since.
std::string stamp_for(const std::filesystem::path& folder, const Compiler& compiler) {
    const std::string elf = read_whole_file(folder / elf_name).value_or("");
    return fmt::format("{}{:016x}\n", compiler.identity(), std::hash<std::string>()(elf));
}

bool holds_build(const std::filesystem::path& folder, const Sources& sources, const Compiler& compiler) {
    const auto is_there = [&](const auto& source) { return read_whole_file(folder / source.first) == source.second; };
    return read_whole_file(folder / stamp_name) == stamp_for(folder, compiler) &&
           std::ranges::all_of(sources, is_there);
}

bool write_whole_file(const std::filesystem::path& path, const std::string& bytes) {
    std::ofstream file(path, std::ios::binary);
    file << bytes;
    file.close();
    return !file.fail();
}

/// False if the folder cannot be written.
bool build_in(const std::filesystem::path& folder, const Sources& sources, const Compiler& compiler) {
    const auto write = [&](const auto& source) { return write_whole_file(folder / source.first, source.second); };
    if (folder.empty() || !std::ranges::all_of(sources, write)) return false;
    return compiler.build(folder) && write_whole_file(folder / stamp_name, stamp_for(folder, compiler));
}

/// An entry appears whole or not at all. False if the cache cannot be written.
bool add_to_cache(const std::filesystem::path& entry, const Sources& sources, const Compiler& compiler) {
    std::error_code error;
    std::filesystem::create_directories(entry.parent_path(), error);
    const WorkFolder work(entry.parent_path());
    if (!build_in(work.path(), sources, compiler)) return false;
    std::filesystem::rename(work.path(), entry, error);
    // Another run may have been faster. If not, what is in the way is damaged.
    if (!error || holds_build(entry, sources, compiler)) return true;
    const WorkFolder discarded(entry.parent_path());
    std::filesystem::rename(entry, discarded.path(), error);
    std::filesystem::rename(work.path(), entry, error);
    return holds_build(entry, sources, compiler);
}

}  // namespace

Build build_cached(const Sources& sources, const Compiler& compiler) {
    if (const std::filesystem::path cache = cache_folder(); !cache.empty()) {
        const std::filesystem::path entry = cache / cache_key(sources, compiler);
        if (holds_build(entry, sources, compiler)) return {entry, true};
        if (add_to_cache(entry, sources, compiler)) return {entry, false};
    }
    static std::list<WorkFolder> until_exit;
    std::error_code ignored;
    const std::filesystem::path& folder = until_exit.emplace_back(std::filesystem::temp_directory_path(ignored)).path();
    if (build_in(folder, sources, compiler)) return {folder, false};
    throw OutputError(
        "there is no place to build the firmware; free some space, or set TWINBED_CACHE to a folder that can be "
        "written");
}

}  // namespace twinbed::tflite
