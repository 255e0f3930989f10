#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tb/os/descriptor.h"

namespace twinbed::mcu {

/// The files that a guest may reach: those inside one folder, and any that it has been given by name. A path does not
/// leave the folder: it cannot be absolute, have "..", or follow a symbolic link.
class GuestFiles {
public:
    /// Returns false, with errno set, if the folder cannot be opened.
    bool allow(const std::filesystem::path& folder);
    void give(const std::string& name, Descriptor file) { given_[name] = std::move(file); }

    // These set errno when they fail, to EACCES for what the guest may not reach.
    Descriptor open(const std::string& path, int flags) const;
    bool remove(const std::string& path) const;
    bool rename(const std::string& from, const std::string& to) const;

    bool has_folder() const { return static_cast<bool>(folder_); }

private:
    struct Place {
        Descriptor folder;
        std::string name;
    };

    Place find(const std::string& path) const;

    Descriptor folder_;
    std::map<std::string, Descriptor> given_;
};

/// A file that exists only in memory.
Descriptor make_memory_file(std::string_view contents = {});

}  // namespace twinbed::mcu
