#include "tools/opencl/icd/files.h"

#include <array>

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/socket.h>

namespace twinbed::opencl {

Descriptor file_in_memory(std::string_view contents) {
    Descriptor file(memfd_create("twinbed", MFD_CLOEXEC));
    if (!file || write(*file, contents.data(), contents.size()) != std::ssize(contents))
        throw std::system_error(errno, std::generic_category(), "cannot write to memory");
    return file;
}

std::pair<Descriptor, Descriptor> socket_pair(int type) {
    std::array ends{-1, -1};
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot make a socket");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::filesystem::path built(const std::string& name) {
    static const std::filesystem::path build = [] {
        Dl_info library{};
        dladdr(reinterpret_cast<void*>(&socket_pair), &library);
        return std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
    }();
    return build / name;
}

}  // namespace twinbed::opencl
