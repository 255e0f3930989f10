#include "tools/opencl/icd/process.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <sstream>

#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace twinbed::opencl {

File::File(int number) : number_(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), "cannot open a file");
}

File::~File() {
    if (number_ >= 0) close(number_);
}

File File::holding(std::string_view contents) {
    File file(memfd_create("twinbed", MFD_CLOEXEC));
    if (write(file.number(), contents.data(), contents.size()) != std::ssize(contents))
        throw std::system_error(errno, std::generic_category(), "cannot write to memory");
    return file;
}

std::pair<File, File> File::socket_pair(int type) {
    std::array ends{-1, -1};
    socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data());
    return {File(ends[0]), File(ends[1])};
}

std::filesystem::path built(const std::string& name) {
    static const std::filesystem::path build = [] {
        Dl_info library{};
        dladdr(reinterpret_cast<void*>(&reap), &library);
        return std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
    }();
    return build / name;
}

pid_t spawn(std::vector<std::string> command, const std::vector<std::pair<int, int>>& files) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const auto& [ours, theirs] : files) posix_spawn_file_actions_adddup2(&actions, ours, theirs);
    // What the host does with signals is its own affair.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    std::vector<char*> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
    pid_t child = 0;
    const int error = posix_spawn(&child, words[0], &actions, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
    return child;
}

void reap(pid_t child) {
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::string read_file(const std::filesystem::path& path) {
    std::ostringstream contents;
    contents << std::ifstream(path, std::ios::binary).rdbuf();
    return contents.str();
}

}  // namespace twinbed::opencl
