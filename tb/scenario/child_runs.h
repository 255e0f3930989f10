#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/core/scope.h"

namespace twinbed {

struct ChildRun {
    std::vector<std::string> arguments;
    std::filesystem::path folder;
    int exit_status = -1;
    std::string errors{};
};

/// Runs `twinbed run` several times, one process per core, in temporary folders that last as long as this object.
class ChildRuns : Pinned {
public:
    ChildRuns();
    ~ChildRuns();

    void add(std::vector<std::string> arguments);

    /// An interrupt is passed on to the running children, and no more are started.
    const std::vector<ChildRun>& run_all();

private:
    void start(ChildRun& run);
    void wait_for_one();

    std::filesystem::path folder_;
    std::vector<ChildRun> runs_;
    std::map<int, ChildRun*> running_;  // by process id
};

}  // namespace twinbed
