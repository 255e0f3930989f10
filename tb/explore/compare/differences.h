#pragma once

#include <set>

#include "tb/explore/compare/side.h"

namespace twinbed::explore {

struct Tolerance {
    double amount = 0;
    bool relative = true;
    std::string text;
};

struct Difference {
    std::string group;  ///< status, metric, distribution or counter
    std::string name;
    const Record* where;
    Unit unit;
    std::optional<double> first;
    std::optional<double> second;
    std::optional<double> change;        ///< as a share of the reference
    std::optional<Tolerance> tolerance;  ///< without one it is only shown
    bool within = true;
};

/// Pairs the records of two sides, and judges their figures. The reference is the measurements, or else the first.
class Differences {
public:
    /// Throws InputError.
    Differences(const Side& first, const Side& second, const CompareOptions& options);

    bool passed() const;

    std::vector<Difference> all;
    std::vector<std::pair<const Record*, const Record*>> pairs;
    Words keys;
    Words problems;  ///< that fail the comparison, and have no figure
    Words notes;

private:
    void pair_records();
    void compare(const Record& first, const Record& second);
    void note_lone_distributions(const Record& having, const Record& lacking, const Side& its_side);
    void compare_distributions(const Record& first, const Record& second);
    void add(const char* group, const std::string& name, Unit unit, std::optional<double> first,
             std::optional<double> second);
    std::optional<Tolerance> tolerance_for(const std::string& name, Unit unit, bool needs_own_rule);
    bool matches(const std::string& pattern, const std::string& name);
    void refuse_unused_patterns() const;

    const Side& first_;
    const Side& second_;
    const CompareOptions& options_;
    const Record* where_ = nullptr;
    std::set<std::string> used_patterns_;
    std::set<std::string> names_;
};

/// Such as "payload=64 gap=0".
std::string label_of(const Record& record);

}  // namespace twinbed::explore
