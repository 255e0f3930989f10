#pragma once

#include <set>

#include "models/core/scope.h"
#include "tb/explore/sweep/plan.h"
#include "tb/scenario/expectation.h"

namespace twinbed::explore {

/// A point's keys, metrics and counters.
using Numbers = std::map<std::string, double>;

/// A plan's objectives, constraints, further columns and search condition, ready to be evaluated.
class Goals : Pinned {
public:
    struct Formula {
        std::string text;
        Operand operand;
    };

    /// Throws InputError for a name that the outline does not have.
    Goals(const Plan& plan, const Outline& outline);

    /// The counters and settings that they need of each run.
    Words kept() const { return {kept_.begin(), kept_.end()}; }

    /// The objectives, then the columns that were asked for, then whatever else the conditions name.
    const std::vector<Formula>& formulas() const { return formulas_; }
    std::optional<double> value(const Formula& formula, const Numbers& numbers) const;

    bool has_objectives() const { return !signs_.empty(); }
    bool has_constraints() const { return !constraints_.empty(); }
    bool meets_constraints(const Numbers& numbers) const { return all_hold(constraints_, numbers); }
    bool meets_condition(const Numbers& numbers) const { return all_hold(condition_, numbers); }

    /// For each objective a number, of which less is better. Empty if one was not measured.
    std::vector<double> costs(const Numbers& numbers) const;

private:
    void add_formula(const char* option, const std::string& text);
    void add_conditions(const char* option, const Words& texts, std::vector<Expectation>& conditions);
    Operand look_up(const std::string& name);
    std::optional<Unit> unit_of(const std::string& name);
    bool all_hold(const std::vector<Expectation>& conditions, const Numbers& numbers) const;

    const Plan& plan_;
    const Outline& outline_;
    mutable const Numbers* present_ = nullptr;
    std::set<std::string> kept_;
    Words named_;
    std::vector<Formula> formulas_;
    std::vector<double> signs_;  // of the first formulas
    std::vector<Expectation> constraints_;
    std::vector<Expectation> condition_;
};

/// The costs that no other point beats: none is as good in all of them and better in one.
class ParetoFront {
public:
    void add(const std::vector<double>& costs);
    bool has(const std::vector<double>& costs) const { return members_.contains(costs); }

private:
    std::set<std::vector<double>> members_;
};

}  // namespace twinbed::explore
