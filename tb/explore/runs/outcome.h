#pragma once

#include "tb/explore/json.h"
#include "tb/scenario/child_runs.h"

namespace twinbed::explore {

struct Figure {
    std::string name;
    double value;
    Unit unit;
};

/// What is kept of one run.
struct Outcome {
    /// That of result.json, or else invalid, timeout, out-of-memory, crashed or pending.
    std::string status = "pending";
    std::string note{};  ///< why it did not pass
    std::vector<Figure> metrics{};
    std::map<std::string, double>
        numbers{};                  ///< frames.*, findings.*, and the counters and settings that were asked for
    Json details = Json::object();  ///< for the report: findings, resources, published figures, variables, platform

    /// Whether the simulation came to an end of its own, good or bad.
    bool has_result() const { return status == "passed" || status == "failed" || status == "stalled"; }

    std::optional<double> value(const std::string& name) const;
};

/// Of a run that was refused as bad input.
Outcome invalid_outcome(const std::string& complaint);

/// `kept` names counters, variables and parameters.
Outcome outcome_of(const ChildRun& run, const Words& kept, const ChildLimits& limits);

Json outcome_json(const Outcome& outcome);

/// Throws Json::exception.
Outcome read_outcome(const Json& json);

/// Of a result.json.
std::vector<Figure> metrics_in(const Json& result);
std::map<std::string, double> frames_and_findings_in(const Json& result);

}  // namespace twinbed::explore
