#include "tb/scenario/child_runs.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "models/core/interrupt.h"
#include "tb/output/files.h"

namespace twinbed {
namespace {

std::string errors_file(const ChildRun& run) { return run.folder.string() + ".errors"; }

}  // namespace

ChildRuns::ChildRuns() {
    catch_interrupts();
    std::string pattern = std::filesystem::temp_directory_path() / "twinbed-XXXXXX";
    if (!mkdtemp(pattern.data())) throw OutputError(pattern, errno);
    folder_ = pattern;
}

ChildRuns::~ChildRuns() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

void ChildRuns::add(std::vector<std::string> arguments) {
    runs_.push_back({std::move(arguments), folder_ / std::to_string(runs_.size())});
}

const std::vector<ChildRun>& ChildRuns::run_all() {
    const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
    for (ChildRun& run : runs_) {
        while (running_.size() >= cores) wait_for_one();
        if (!interrupt_requested()) start(run);
    }
    while (!running_.empty()) wait_for_one();
    return runs_;
}

void ChildRuns::start(ChildRun& run) {
    std::vector<std::string> words{"twinbed", "run", "--out", run.folder};
    words.insert(words.end(), run.arguments.begin(), run.arguments.end());
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors_file(run).c_str(), O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    const int error = posix_spawn(&child, "/proc/self/exe", &files, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start another twinbed process");
    running_[child] = &run;
}

void ChildRuns::wait_for_one() {
    if (interrupt_requested()) {
        for (const auto& entry : running_) kill(entry.first, SIGTERM);
    }
    int status = 0;
    const auto ended = running_.find(wait(&status));
    if (ended == running_.end()) return;
    ChildRun& run = *ended->second;
    run.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    std::ifstream errors(errors_file(run));
    std::getline(errors, run.errors, '\0');
    running_.erase(ended);
}

}  // namespace twinbed
