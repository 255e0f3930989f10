#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/core/scope.h"

namespace twinbed {

/// What one child may take of this computer. 0 is no limit.
struct ChildLimits {
    double seconds = 0;
    std::int64_t bytes = 0;
};

struct ChildRun {
    /// The exit status of one that could not write its files, for which ChildRuns::wait() throws OutputError.
    static constexpr int no_room = 74;

    enum class Excess { none, time, memory };

    std::size_t tag = 0;  ///< the caller's own number for it
    std::vector<std::string> arguments;
    std::filesystem::path folder;
    int exit_status = -1;  ///< as a shell gives it
    Excess excess = Excess::none;
    std::string errors{};
};

/// Runs `twinbed run` several times at once. No child outlives this object or this process, however that ends.
class ChildRuns : Pinned {
public:
    /// Each run gets a folder inside `folder`. With `most` 0 there is one child for each core.
    explicit ChildRuns(std::filesystem::path folder, std::size_t most = 0, ChildLimits limits = {});
    ~ChildRuns();

    bool has_room() const { return running_.size() < most_; }
    bool idle() const { return running_.empty(); }
    void start(std::size_t tag, std::vector<std::string> arguments);

    /// A child that has ended, or after a moment nothing.
    std::optional<ChildRun> wait();

private:
    using Wall = std::chrono::steady_clock;

    struct Child {
        ChildRun run;
        Wall::time_point began = Wall::now();
    };

    std::optional<ChildRun> reap();
    void enforce_limits();

    std::filesystem::path folder_;
    std::size_t most_;
    ChildLimits limits_;
    std::size_t started_ = 0;
    std::map<pid_t, Child> running_;
    Wall::time_point next_check_;
    sigset_t child_signal_{};
};

}  // namespace twinbed
