#include "tb/workloads/mcu/guest_files.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace twinbed::mcu {
namespace {

Descriptor denied() {
    errno = EACCES;
    return {};
}

bool is_other_than(const Descriptor& folder, const std::string& name, mode_t type) {
    struct stat found {};
    return fstatat(*folder, name.c_str(), &found, AT_SYMLINK_NOFOLLOW) == 0 && (found.st_mode & S_IFMT) != type;
}

}  // namespace

bool GuestFiles::allow(const std::filesystem::path& folder) {
    folder_ = Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return has_folder();
}

/// Goes down one name at a time, so that a link that is put there meanwhile is not followed either.
GuestFiles::Place GuestFiles::find(const std::string& path) const {
    const std::filesystem::path relative(path);
    if (!folder_ || relative.is_absolute() || path.find('\0') != std::string::npos) return {denied(), ""};
    for (const std::filesystem::path& name : relative) {
        if (name == "..") return {denied(), ""};
    }
    Descriptor folder(fcntl(*folder_, F_DUPFD_CLOEXEC, 0));
    for (const std::filesystem::path& name : relative.parent_path()) {
        if (is_other_than(folder, name, S_IFDIR)) return {denied(), ""};
        folder = Descriptor(openat(*folder, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (!folder) return {};
    }
    if (is_other_than(folder, relative.filename(), S_IFREG)) return {denied(), ""};
    return {std::move(folder), relative.filename()};
}

Descriptor GuestFiles::open(const std::string& path, int flags) const {
    if (const auto given = given_.find(path); given != given_.end()) {
        lseek(*given->second, 0, SEEK_SET);
        return Descriptor(fcntl(*given->second, F_DUPFD_CLOEXEC, 0));
    }
    const Place place = find(path);
    return Descriptor(place.folder
                          ? openat(*place.folder, place.name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666)
                          : -1);
}

bool GuestFiles::remove(const std::string& path) const {
    const Place place = find(path);
    return place.folder && unlinkat(*place.folder, place.name.c_str(), 0) == 0;
}

bool GuestFiles::rename(const std::string& from, const std::string& to) const {
    const Place source = find(from);
    if (!source.folder) return false;
    const Place target = find(to);
    return target.folder && renameat(*source.folder, source.name.c_str(), *target.folder, target.name.c_str()) == 0;
}

Descriptor make_memory_file(std::string_view contents) {
    Descriptor file(memfd_create("guest", MFD_CLOEXEC));
    if (!file || write(*file, contents.data(), contents.size()) != std::ssize(contents))
        throw std::system_error(errno, std::generic_category(), "a file for the guest");
    return file;
}

}  // namespace twinbed::mcu
