#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/core/fast_forward.h"
#include "models/core/quantity.h"
#include "platforms/node.h"

namespace twinbed {

enum class Status { passed, failed, stalled, interrupted };

const char* name_of(Status status);

/// Everything that a run has found out. docs/reference/results.md describes it as result.json holds it.
struct Result {
    struct Figure {
        std::string name;
        double value;
        Unit unit;
        std::string part_of{};
        std::string doc{};
        bool is_detail = false;
    };

    struct Series {
        std::string name;
        std::vector<std::uint32_t> cycles;
        Frequency clock;
    };

    struct Finding {
        std::string code;
        std::string where;
        Time time;
        std::int64_t count;
        std::string message;
    };

    struct Load {
        std::string where;
        std::string resource;
        double utilization;
        std::int64_t frames_lost;
    };

    struct Phase {
        std::string name;
        Time length;
        Load bottleneck;
    };

    struct Queue {
        std::string where;
        std::int64_t peak;
        std::int64_t capacity;
        std::string unit;
    };

    struct Hop {
        std::string where;
        std::int64_t packets;
        double seconds;
        double waiting_seconds;
    };

    struct Frames {
        struct Loss {
            std::string where;
            std::string reason;
            std::int64_t count;
        };

        std::int64_t sent = 0;
        std::int64_t delivered = 0;
        std::int64_t in_flight = 0;
        std::int64_t dropped = 0;
        std::vector<Loss> drops;
        std::vector<std::pair<std::string, std::int64_t>> queued;  ///< at stream inputs

        bool add_up() const { return sent == delivered + in_flight + dropped; }
    };

    struct Check {
        std::string text;
        std::string evaluated;
        bool holds;
    };

    struct Comparison {
        std::size_t number = 0;  ///< among the scenario's figures
        std::string metric;
        Unit unit = Unit::count;
        double published = 0;
        std::optional<double> twin;
        double tolerance = 0;
        bool relative = false;
        std::string role;
        std::string source;
        std::string known_miss;

        bool within_tolerance() const;
        std::string error_text() const;
        std::string tolerance_text() const;
    };

    /// A stage of a job, with the resource that limited it. The times are means over the jobs, in seconds.
    struct Leg {
        std::string stage;
        std::string where;
        std::string resource;
        double service;
        double waiting;
        double rest;
    };
    struct Bridge {
        std::string where;
        std::string kind;
        std::string time_policy;
        std::string address;
        std::optional<Time> lag;
    };
    std::string scenario;
    std::string title;
    Status status = Status::failed;
    std::uint64_t seed = 0;
    Time simulated_time;
    std::vector<Figure> metrics;
    std::vector<Series> series;
    std::vector<std::pair<std::string, std::string>> sections;  ///< of the summary, by title
    std::vector<std::pair<std::string, std::int64_t>> counters;
    std::vector<Finding> findings;
    std::vector<Load> loads;  ///< the bottleneck first
    std::vector<Phase> phases;
    std::vector<Queue> queues;
    std::vector<Hop> hops;
    std::vector<Leg> critical_path;
    std::vector<Bridge> bridges;
    Frames frames;
    std::vector<Check> expectations;
    std::vector<Comparison> published;
    Node config;
    std::vector<std::string> idle_variables;
    std::vector<std::string> files;
    bool exact = false;
    FastForward::Report fast_forward;
    double wall_seconds = 0;

    const Figure* metric(const std::string& name) const;

    /// Why fast-forward left much of the run to be simulated. Empty if it did not.
    std::string why_not_skipped() const;
};

}  // namespace twinbed
