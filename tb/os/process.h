#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <sys/types.h>

// Other programs of this computer. No shell reads their words.

namespace twinbed {

struct Command {
    std::vector<std::string> words;            ///< the first is the program's path
    std::filesystem::path errors{};            ///< the file for standard error; without one, all three streams are ours
    bool keeps_output = false;                 ///< whether standard output goes there too, or nowhere
    std::filesystem::path folder{};            ///< by default this process's own
    std::vector<std::string> variables{};      ///< as NAME=VALUE, which replace those of this process
    std::vector<std::pair<int, int>> files{};  ///< descriptors of ours, and the numbers that they have in the child
    bool in_own_group = false;                 ///< so that Ctrl-C passes it by, and one kill also ends its children
};

/// Throws std::system_error.
pid_t start_process(Command command);

/// Waits for a child. The status is as a shell gives it.
int exit_status_of(pid_t child);

int as_shell_status(int wait_status);

/// Has this process get a signal once its parent has ended, which may have happened already.
void end_with_parent(pid_t parent, int signal);

/// Replaces this process by a program from the PATH. Returns only if that fails, with the reason.
std::string become(std::vector<std::string> words);

std::filesystem::path own_program();

/// Puts a folder at the front of a variable such as PATH.
void prepend_to_variable(const char* name, const std::filesystem::path& folder, const char* if_unset = "");

}  // namespace twinbed
