#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tb/os/descriptor.h"
#include "tb/output/files.h"

namespace twinbed {

/// The folder for a command's files, locked against other commands. Files that are to replace earlier ones wait in a
/// folder inside it, so that the earlier result stands until the new one is whole.
class OutputFolder : Pinned {
public:
    static constexpr const char* waiting_name = "overwrite.part";

    /// Makes `wanted`, or if that is empty a new folder under out/ that is named after the scenario. The first of
    /// `files` is the one by which readers know a result. Throws InputError if the folder cannot be used, or if it
    /// holds one of `files` that is not to be overwritten.
    OutputFolder(const std::string& wanted, const std::string& scenario, std::vector<std::string> files,
                 bool overwrite);

    /// Goes on where an earlier command has left off, which may be where its files wait.
    OutputFolder(const std::filesystem::path& begun, std::vector<std::string> files);
    ~OutputFolder();

    /// Where the files end up, and where they are to be written.
    const std::filesystem::path& path() const { return path_; }
    const std::filesystem::path& work() const { return work_; }
    bool replaces() const { return work_ != path_; }

    /// Puts the new files in place of the earlier ones, and of `others` that went with those. Throws OutputError.
    void commit(const std::vector<std::string>& others = {});

    /// Leaves the files that wait, which would otherwise go with this object.
    void keep() { is_kept_ = true; }

private:
    void lock();

    std::filesystem::path path_;
    std::filesystem::path work_;
    std::vector<std::string> files_;
    Descriptor lock_;
    bool is_kept_ = false;
};

}  // namespace twinbed
