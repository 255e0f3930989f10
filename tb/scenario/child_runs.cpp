#include "tb/scenario/child_runs.h"

#include <algorithm>
#include <csignal>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "models/core/interrupt.h"
#include "tb/os/process.h"
#include "tb/os/whole_file.h"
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
    std::vector<std::string> words{"/proc/self/exe", "run", "--out", run.folder};
    words.insert(words.end(), run.arguments.begin(), run.arguments.end());
    running_[start_process({words, errors_file(run)})] = &run;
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
    run.errors = read_whole_file(errors_file(run)).value_or("");
    running_.erase(ended);
}

}  // namespace twinbed
