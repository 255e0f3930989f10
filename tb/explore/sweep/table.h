#pragma once

#include "tb/explore/sweep/points.h"

namespace twinbed::explore {

struct Column {
    /// A margin is that of the column before it.
    enum class Role { point, key, seed, status, limit, fails_at, metric, margin, feasible, pareto, text };

    std::string name;
    Role role;
    std::string source{};  ///< the name of its key or metric, which the column has only if no other has
    std::optional<Unit> unit{};
    std::string doc{};
    const Goals::Formula* formula = nullptr;
};

/// The table of a sweep's points, and that of their runs. Rows are made one at a time, so their number costs no memory.
class SweepTable {
public:
    SweepTable(const Plan& plan, const Outline& outline, const Goals& goals, const Points& points);

    const Plan& plan() const { return plan_; }
    const Points& points() const { return points_; }

    const std::vector<Column>& columns() const { return columns_; }
    Json row(const Point& point) const { return cells(columns_, point, point.trial); }

    /// Whether a point has more than one run.
    bool has_runs() const { return plan_.search || plan_.repeat > 1; }
    const std::vector<Column>& run_columns() const { return run_columns_; }
    void for_each_run(const std::function<void(const Json&)>& take) const;

    bool is_feasible(const Point& point) const;
    bool is_on_front(const Point& point) const;
    std::string command_of(const Trial& trial) const;

    /// The few metrics that matter most: those that are plotted or asked about, or else the first that vary.
    const Words& headline() const { return headline_; }

    std::map<std::string, std::size_t> statuses;  ///< how many points have each
    Json settings = Json::object();               ///< the variables and parameters that are the same at every point
    std::size_t feasible = 0;
    std::size_t cut_short = 0;  ///< searches

    /// Whether every point passed, and one meets the constraints. In a search, runs may fail beyond the limit.
    bool passed() const;

private:
    void survey();
    void drop_changed_settings(const Outcome& outcome);
    void choose_headline(const std::set<std::string>& varying);
    std::vector<Column> make_columns(bool of_runs) const;
    Json cells(const std::vector<Column>& columns, const Point& point, const Trial& trial) const;
    Json text_cell(const std::string& name, const Trial& trial) const;

    const Plan& plan_;
    const Goals& goals_;
    const Points& points_;
    std::vector<Outline::Measured> metrics_;
    ParetoFront front_;
    Words headline_;
    std::vector<Column> columns_;
    std::vector<Column> run_columns_;
};

}  // namespace twinbed::explore
