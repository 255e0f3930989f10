#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/core/error.h"
#include "tb/workloads/fio/job.h"

// The syntax of a job file.

namespace twinbed::fio {

/// One option as the user wrote it.
struct Assignment {
    std::string key;
    std::optional<std::string> value;
    Location where;
    int order = 0;  ///< of two that contradict each other, the later wins
};

/// A job's section, with what it takes from the [global] sections above it and from Source::options.
struct Section {
    std::string name;
    Location where;
    std::map<std::string, const Assignment*> options;  ///< by their main names
    bool is_bare_iolog = false;
};

/// The sections point into it.
using Assignments = std::map<int, Assignment>;

inline constexpr int most_jobs = 4096;

std::vector<Section> read_sections(const Source& source, Assignments& assignments);

}  // namespace twinbed::fio
