#pragma once

#include "tb/explore/compare/distribution.h"
#include "tb/explore/measured/measurements.h"

namespace twinbed::explore {

/// A run, a point of a sweep, or the measurements of one configuration.
struct Record {
    std::map<std::string, std::string> settings;  ///< in a sweep or in measurements, those of its keys
    std::string status;
    std::vector<Figure> metrics;
    std::map<std::string, double> counters;
    std::map<std::string, Distribution> distributions;
};

/// One of the two things that are compared.
struct Side {
    enum class Kind { run, sweep, measurements };

    std::string name;
    Kind kind = Kind::measurements;
    Words keys{};                                        ///< that tell its records apart
    std::map<std::string, std::string> configuration{};  ///< which holds for all of them
    std::vector<Record> records{};
    std::vector<Known> known{};
    Words notes{};

    /// A record's own setting, or that of all.
    std::optional<std::string> setting(const Record& record, const std::string& key) const;
};

/// A run or a sweep, by its folder or a file of it. Empty for any other file. Both throw InputError.
std::optional<Side> read_twin_side(const std::string& name);

/// Rows with the same settings give their mean.
Side read_measured_side(const std::string& name, const Side& twin, const Reading& reading);

}  // namespace twinbed::explore
