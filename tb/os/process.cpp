#include "tb/os/process.h"

#include <algorithm>
#include <csignal>

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace twinbed {
namespace {

std::vector<char*> c_strings(std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

std::vector<std::string> with_own_environment(const std::vector<std::string>& given) {
    std::vector<std::string> all = given;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view own = *entry;
        const std::string_view name = own.substr(0, own.find('=') + 1);
        if (std::ranges::none_of(given, [&](const std::string& one) { return one.starts_with(name); }))
            all.emplace_back(own);
    }
    return all;
}

/// The OpenCL driver runs inside a user's program, which may block signals or ignore its children.
void clear_signals(posix_spawnattr_t& attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
}

}  // namespace

pid_t start_process(Command command) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
    if (!command.errors.empty()) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, command.errors.c_str(), O_WRONLY | O_CREAT, 0666);
        posix_spawn_file_actions_adddup2(&actions, command.keeps_output ? STDERR_FILENO : STDIN_FILENO, STDOUT_FILENO);
    }
    for (const auto& [ours, theirs] : command.files) posix_spawn_file_actions_adddup2(&actions, ours, theirs);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    clear_signals(attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (command.in_own_group ? POSIX_SPAWN_SETPGROUP : 0));
    std::vector<std::string> environment = with_own_environment(command.variables);
    pid_t child = 0;
    const int error = posix_spawn(&child, command.words[0].c_str(), &actions, &attributes,
                                  c_strings(command.words).data(), c_strings(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command.words[0]);
    return child;
}

int exit_status_of(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return as_shell_status(status);
}

int as_shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

void end_with_parent(pid_t parent, int signal) {
    prctl(PR_SET_PDEATHSIG, signal);
    if (getppid() != parent) static_cast<void>(std::raise(signal));
}

std::string become(std::vector<std::string> words) {
    // What this process ignores would stay ignored.
    for (const int number : {SIGINT, SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_DFL));
    execvp(words[0].c_str(), c_strings(words).data());
    return std::generic_category().message(errno);
}

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

void prepend_to_variable(const char* name, const std::filesystem::path& folder, const char* if_unset) {
    const char* own = std::getenv(name);
    const std::string rest = own ? own : if_unset;
    setenv(name, (folder.string() + (rest.empty() ? "" : ":" + rest)).c_str(), 1);
}

}  // namespace twinbed
