#pragma once

#include "platforms/variables.h"

namespace twinbed {

/// One `--set KEY=VALUE`.
struct Override {
    std::string key;
    std::string text;
    std::optional<Location> where{};  ///< if it was written in a preset
};

/// The key that names a preset for the whole platform, whose values then act like `--set`.
inline constexpr const char* platform_preset_key = "sim.preset";

/// A measurement of the real hardware, as a scenario quotes it.
struct PublishedFigure {
    Node entry;     ///< metric, value, tolerance, role, source and known_miss, with those of its groups
    Node when;      ///< the variables in which the measurement differs from the defaults
    Node shortcut;  ///< variables that `validate` sets to save time, and that do not change the figure
    bool applies;   ///< whether this run has that configuration
};

/// A scenario with its files loaded and its variables replaced. Nothing is built yet.
struct Scenario {
    std::string name;
    std::string title;
    std::string description;
    Node variables;  ///< their final values
    Node platform;
    Node set;  ///< the file's parameters, then those of the command line
    Node steps;
    Node faults;
    Node expect;
    std::vector<PublishedFigure> published;
    bool incomplete = false;  ///< it only holds a design that is meant to be extended, whose ports may be open
    std::vector<std::string> idle_variables{};  ///< that have no part in this run
    Node presets{};                             ///< what each component that has one names as its preset
};

/// `reference` is a path or a shipped name. Throws InputError.
Scenario load_scenario(const std::string& reference, const std::vector<Override>& overrides = {});

/// A scenario without steps around a platform file.
Scenario load_bare_platform(const Node& platform, const std::vector<Override>& overrides = {});

/// The same around one card that holds a design.
Scenario load_bare_design(const Node& design, const std::vector<Override>& overrides = {});

/// The same around one component, named "device", that has a preset. A preset for a whole platform is
/// loaded into the scenario that it names.
Scenario load_bare_preset(const Node& preset, const std::vector<Override>& overrides = {});

/// A name or path from the command line.
Node argument(const std::string& text);

}  // namespace twinbed
