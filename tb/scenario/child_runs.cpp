#include "tb/scenario/child_runs.h"

#include <algorithm>
#include <fstream>

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "tb/os/process.h"
#include "tb/os/whole_file.h"
#include "tb/output/files.h"

namespace twinbed {
namespace {

constexpr std::chrono::milliseconds check_interval{20};

std::string errors_file(const ChildRun& run) { return run.folder.string() + ".errors"; }

std::string no_room_in(const std::filesystem::path& folder, const std::string& reason) {
    return "a run cannot write its files in " + folder.string() + (reason.empty() ? "" : " (" + reason + ")") +
           "; free some space on that disk";
}

/// A batch system or a container may have given this process fewer than the computer has.
std::size_t usable_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
}

std::int64_t resident_bytes(pid_t process) {
    std::int64_t mapped = 0;
    std::int64_t resident = 0;
    std::ifstream("/proc/" + std::to_string(process) + "/statm") >> mapped >> resident;
    return resident * sysconf(_SC_PAGESIZE);
}

/// A child's peak counts from that of its parent, so only a higher one is its own.
std::int64_t own_peak_bytes(const rusage& child) {
    rusage parent{};
    getrusage(RUSAGE_SELF, &parent);
    return child.ru_maxrss > parent.ru_maxrss ? child.ru_maxrss * 1024 : 0;
}

}  // namespace

ChildRuns::ChildRuns(std::filesystem::path folder, std::size_t most, ChildLimits limits)
    : folder_(std::move(folder)), most_(most > 0 ? most : usable_cores()), limits_(limits) {
    catch_interrupts();
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // if it were ignored, no child could be waited for
    sigemptyset(&child_signal_);
    sigaddset(&child_signal_, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal_, nullptr);
}

ChildRuns::~ChildRuns() {
    for (const auto& entry : running_) kill(-entry.first, SIGKILL);
    for (const auto& entry : running_) exit_status_of(entry.first);
}

void ChildRuns::start(std::size_t tag, std::vector<std::string> arguments) {
    ChildRun run{tag, std::move(arguments), folder_ / std::to_string(started_++)};
    if (std::error_code error; !std::filesystem::create_directory(run.folder, error) && error)
        throw OutputError(no_room_in(folder_, error.message()));
    std::vector<std::string> words{"/proc/self/exe",         "run",   "--no-report", "--child-of",
                                   std::to_string(getpid()), "--out", run.folder};
    words.insert(words.end(), run.arguments.begin(), run.arguments.end());
    const pid_t child = start_process({.words = words, .errors = errors_file(run), .in_own_group = true});
    running_[child].run = std::move(run);
}

std::optional<ChildRun> ChildRuns::wait() {
    enforce_limits();
    if (std::optional<ChildRun> ended = reap()) return ended;
    const timespec moment{0, std::chrono::nanoseconds(check_interval).count()};
    sigtimedwait(&child_signal_, nullptr, &moment);
    return reap();
}

std::optional<ChildRun> ChildRuns::reap() {
    int status = 0;
    rusage usage{};
    const auto ended = running_.find(wait4(-1, &status, WNOHANG, &usage));
    if (ended == running_.end()) return std::nullopt;
    ChildRun run = std::move(ended->second.run);
    running_.erase(ended);
    run.exit_status = as_shell_status(status);
    // A peak between two checks counts too, or the outcome would be a matter of luck.
    if (limits_.bytes > 0 && own_peak_bytes(usage) > limits_.bytes) run.excess = ChildRun::Excess::memory;
    run.errors = read_whole_file(errors_file(run)).value_or("");
    unlink(errors_file(run).c_str());
    // That says nothing about the run, so it must not count as its outcome.
    if (run.exit_status == ChildRun::no_room) throw OutputError(no_room_in(folder_, std::string(trim(run.errors))));
    return run;
}

void ChildRuns::enforce_limits() {
    const Wall::time_point now = Wall::now();
    if (now < next_check_) return;
    next_check_ = now + check_interval;
    for (auto& [process, child] : running_) {
        const std::int64_t bytes = resident_bytes(process);
        if (bytes == 0) continue;  // it has ended by itself
        if (limits_.seconds > 0 && std::chrono::duration<double>(now - child.began).count() > limits_.seconds)
            child.run.excess = ChildRun::Excess::time;
        if (limits_.bytes > 0 && bytes > limits_.bytes) child.run.excess = ChildRun::Excess::memory;
        if (child.run.excess != ChildRun::Excess::none) kill(-process, SIGKILL);
    }
}

}  // namespace twinbed
