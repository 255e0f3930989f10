#pragma once

#include "tb/explore/json.h"
#include "tb/scenario/scenario.h"

namespace twinbed::explore {

/// What a scenario lets one set and what it measures, as `twinbed check --json` tells it.
struct Outline {
    /// A variable has the type and the range of the parameters that it is handed to.
    struct Setting {
        std::string name;
        std::string value;
        bool is_variable = false;
        std::optional<Unit> unit;  ///< only if it is known to be a number
        bool whole = false;
        bool power_of_two = false;
        double least = -HUGE_VAL;
        double most = HUGE_VAL;
    };

    struct Measured {
        std::string name;
        Unit unit;
        std::string doc;
        bool is_detail;
    };

    /// Asks a child process, since a process can build only one platform. `arguments` are a scenario and its
    /// `--set` options. Throws InputError with the child's complaint.
    explicit Outline(Words arguments);

    /// For a pattern, the first that matches.
    const Setting* setting(const std::string& name) const;
    const Measured* metric(const std::string& name) const;

    /// Differs if another twinbed would build another platform from the same arguments.
    std::string fingerprint() const;

    Words arguments;
    std::string title;
    std::vector<Setting> settings;
    std::vector<Measured> metrics;
    Words counters;                              ///< with frames.* and findings.*
    Words files;                                 ///< the user's own, as they were named
    std::map<std::string, std::string> presets;  ///< by component
};

/// A scenario and its `--set` options.
Words run_arguments(const std::string& scenario, const std::vector<Override>& settings);

/// A child's message without the program's name.
std::string complaint_in(const std::string& errors);

}  // namespace twinbed::explore
