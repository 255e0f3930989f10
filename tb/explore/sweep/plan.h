#pragma once

#include "tb/explore/commands.h"
#include "tb/explore/runs/outline.h"

namespace twinbed::explore {

struct Axis {
    std::string key;
    Words values;
    std::optional<Unit> unit{};  ///< if all values are numbers
};

/// What is asked of the points. It can change without a run being repeated.
struct Question {
    Words minimize;
    Words maximize;
    Words require;
    Words columns;
    Json plot = Json::object();
};

/// Which runs a sweep has, with every value written out. sweep.json holds it.
struct Plan {
    std::string scenario;
    std::string title;
    std::string description;
    std::filesystem::path directory;  ///< to which its paths are relative
    std::vector<Override> set;
    std::vector<Axis> axes;
    bool sampled = false;  ///< the points are the axes' values side by side, and not all their combinations
    std::optional<Axis> search;
    Words condition;  ///< of the search
    std::size_t repeat = 1;
    std::uint64_t seed = 1;  ///< of the first repeat
    bool exact = false;
    Question question;
    Words kept;  ///< the counters and settings that the journal holds besides the metrics
    std::string timeout;
    std::string memory;
    std::map<std::string, std::string> inputs;  ///< the digest of each of the user's files
    std::string fingerprint;                    ///< of the outline

    std::size_t points() const;

    /// The axes, and then the key that is searched.
    std::vector<const Axis*> keys() const;

    /// One for each key. `step` is a place among the values of the search.
    Words values(std::size_t point, std::size_t step) const;

    /// For `twinbed run`.
    Words arguments(const Words& values, std::size_t repeat) const;
};

/// The scenario's `sweep`, with the options on top. Throws InputError, as the next three do.
Node read_request(const SweepOptions& options);

/// Without an outline, whole ends mean whole values, and there are no units or files yet.
Plan make_plan(const SweepOptions& options, const Node& request, const Outline* outline);

/// Replaces the parts that the request has.
void read_question(const Node& request, Question& question);

/// Of the first point that is valid, among a few. If none is, that is likely to hold for all.
Outline outline_of(const Plan& plan);

/// The files that the outline names, and those among the values.
Words inputs_of(const Plan& plan, const Outline& outline);

}  // namespace twinbed::explore
