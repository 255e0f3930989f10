#pragma once

#include "tb/explore/statistics.h"
#include "tb/explore/sweep/goals.h"
#include "tb/explore/sweep/journal.h"

namespace twinbed::explore {

/// One value for every key, with what its runs gave.
struct Trial {
    Words values;
    Outcome shown;  ///< of the first seed among those that went worst
    std::size_t shown_repeat = 0;
    Numbers keys;     ///< the values that are numbers
    Numbers numbers;  ///< the means over the seeds
    Numbers margins;  ///< of those means, at 95%

    Numbers all_numbers() const;
    bool passed() const { return shown.status == "passed"; }
};

/// One row of the table.
struct Point {
    std::size_t index = 0;
    Trial trial;        ///< with a search, the last value at which the condition holds
    std::string limit;  ///< found, beyond or none; empty without a search, or if that was cut short
    std::optional<std::string> fails_at;
    std::vector<std::size_t> steps;    ///< of the search, as they were tried; without one, just 0
    std::vector<std::size_t> missing;  ///< the runs that are needed next
};

/// Reads points from the journal. What a search tries next depends only on what it has found, so it can be replayed.
class Points {
public:
    Points(const Plan& plan, const Goals& goals, const Journal& journal)
        : plan_(plan), goals_(goals), journal_(journal) {}

    Point at(std::size_t index) const;

    /// The same as at(index).missing, but quicker.
    std::vector<std::size_t> missing(std::size_t index) const;

    /// A single run, which may be pending.
    Trial run(std::size_t index, std::size_t step, std::size_t repeat) const { return trial(index, step, repeat, 1); }

    /// A run's number in the journal, and back.
    std::size_t number_of(std::size_t index, std::size_t step, std::size_t repeat) const;
    std::size_t point_of(std::size_t run) const { return run / plan_.repeat / step_count(); }
    Words arguments_of(std::size_t run) const;

private:
    std::size_t step_count() const { return plan_.search ? plan_.search->values.size() : 1; }
    Trial trial(std::size_t index, std::size_t step, std::size_t first_repeat, std::size_t repeats) const;
    Trial try_step(Point& point, std::size_t step) const;
    bool holds(const Trial& trial) const { return trial.passed() && goals_.meets_condition(trial.all_numbers()); }
    void search(Point& point) const;

    const Plan& plan_;
    const Goals& goals_;
    const Journal& journal_;
};

}  // namespace twinbed::explore
