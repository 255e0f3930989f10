#include "tb/explore/sweep/table.h"

#include "models/core/text.h"
#include "tb/explore/runs/runner.h"
#include "tb/explore/values.h"

namespace twinbed::explore {
namespace {

using Role = Column::Role;

/// The table's own columns keep their names, whatever a user has called a variable or a metric.
void make_names_unique(std::vector<Column>& columns) {
    std::set<std::string> taken;
    for (const Column& column : columns) {
        if (column.source.empty()) taken.insert(column.name);
    }
    for (Column& column : columns) {
        while (!column.source.empty() && !taken.insert(column.name).second)
            column.name.insert(0, column.role == Role::key ? "key:" : "metric:");
    }
}

Json key_cell(const Column& column, const std::string& text) {
    return column.unit ? json_number(number_in(text)) : Json(text);
}

Json number_cell(const Numbers& numbers, const std::string& name) {
    return numbers.contains(name) ? json_number(numbers.at(name)) : Json();
}

}  // namespace

SweepTable::SweepTable(const Plan& plan, const Outline& outline, const Goals& goals, const Points& points)
    : plan_(plan), goals_(goals), points_(points), metrics_(outline.metrics) {
    for (const Outline::Setting& setting : outline.settings) {
        if (setting.is_variable) settings[setting.name] = setting.value;
    }
    survey();
    for (const Override& setting : plan.set) settings[setting.key] = setting.text;
    for (const Axis* axis : plan.keys()) settings.erase(axis->key);
    columns_ = make_columns(false);
    run_columns_ = make_columns(true);
}

/// Finds all that a row needs to know of the others.
void SweepTable::survey() {
    Numbers first_seen;
    std::set<std::string> varying;
    for (std::size_t index = 0; index < plan_.points(); ++index) {
        const Point point = points_.at(index);
        ++statuses[point.trial.shown.status];
        drop_changed_settings(point.trial.shown);
        if (plan_.search && point.limit.empty()) ++cut_short;
        for (const Figure& metric : point.trial.shown.metrics) {
            const auto [earlier, is_new] = first_seen.emplace(metric.name, metric.value);
            if (earlier->second != metric.value) varying.insert(metric.name);
            if (is_new && std::ranges::count(metrics_, metric.name, &Outline::Measured::name) == 0)
                metrics_.push_back({metric.name, metric.unit, "", true});
        }
        if (!is_feasible(point)) continue;
        ++feasible;
        front_.add(goals_.costs(point.trial.all_numbers()));
    }
    if (varying.empty()) {
        for (const auto& entry : first_seen) varying.insert(entry.first);
    }
    choose_headline(varying);
}

/// A variable may depend on a key.
void SweepTable::drop_changed_settings(const Outcome& outcome) {
    if (!outcome.details.contains("variables")) return;
    for (const auto& [name, value] : outcome.details["variables"].items()) {
        if (settings.contains(name) && settings[name] != value) settings.erase(name);
    }
}

void SweepTable::choose_headline(const std::set<std::string>& varying) {
    constexpr std::size_t usual_count = 4;
    const auto add = [&](const std::string& name) {
        const bool is_key = std::ranges::any_of(plan_.keys(), [&](const Axis* axis) { return axis->key == name; });
        if (!is_key && std::ranges::count(headline_, name) == 0) headline_.push_back(name);
    };
    for (const std::string& name : plan_.question.plot.value("y", Words{})) add(name);
    for (const Goals::Formula& formula : goals_.formulas()) add(formula.text);
    if (plan_.question.plot.contains("y")) return;
    for (const Outline::Measured& metric : metrics_) {
        if (headline_.size() < usual_count && !metric.is_detail && varying.contains(metric.name)) add(metric.name);
    }
}

std::vector<Column> SweepTable::make_columns(bool of_runs) const {
    std::vector<Column> all{{"point", Role::point, "", Unit::count}};
    const auto add_number = [&](const Column& column) {
        all.push_back(column);
        if (!of_runs && plan_.repeat > 1)
            all.push_back({column.name + ".ci95", Role::margin, column.source, column.unit});
    };
    for (const Axis* axis : plan_.keys()) all.push_back({axis->key, Role::key, axis->key, axis->unit});
    if (of_runs && plan_.repeat > 1) all.push_back({"seed", Role::seed, "", Unit::count});
    all.push_back({"status", Role::status});
    if (!of_runs && plan_.search) {
        all.push_back({"limit", Role::limit});
        all.push_back({"fails_at", Role::fails_at, "", plan_.search->unit});
    }
    if (!of_runs && goals_.has_constraints()) all.push_back({"feasible", Role::feasible});
    if (!of_runs && goals_.has_objectives()) all.push_back({"pareto", Role::pareto});
    for (const Outline::Measured& metric : metrics_)
        add_number({metric.name, Role::metric, metric.name, metric.unit, metric.doc});
    for (const Goals::Formula& formula : goals_.formulas()) {
        if (std::ranges::count(all, formula.text, &Column::source) > 0) continue;
        add_number(
            {formula.text, Role::metric, formula.text, formula.operand.unit.value_or(Unit::ratio), "", &formula});
    }
    for (const char* name : {"bottleneck", "findings", "note", "command"}) all.push_back({name, Role::text});
    make_names_unique(all);
    return all;
}

Json SweepTable::cells(const std::vector<Column>& columns, const Point& point, const Trial& trial) const {
    const Numbers numbers = trial.all_numbers();
    std::size_t key = 0;
    const auto cell = [&](const Column& column) -> Json {
        switch (column.role) {
            case Role::point: return point.index + 1;
            case Role::key: return key_cell(column, trial.values[key++]);
            case Role::seed: return plan_.seed + trial.shown_repeat;
            case Role::status: return trial.shown.status;
            case Role::limit: return point.limit;
            case Role::fails_at: return point.fails_at ? key_cell(column, *point.fails_at) : Json();
            case Role::margin: return number_cell(trial.margins, column.source);
            case Role::feasible: return is_feasible(point) ? 1 : 0;
            case Role::pareto: return is_on_front(point) ? 1 : 0;
            case Role::text: return text_cell(column.name, trial);
            case Role::metric: break;
        }
        return column.formula ? json_number(goals_.value(*column.formula, numbers))
                              : number_cell(trial.numbers, column.source);
    };
    Json row = Json::array();
    for (const Column& column : columns) row.push_back(cell(column));
    // The value at which a search gave up must not pass for its limit.
    if (&columns == &columns_ && plan_.search && point.limit != "found" && point.limit != "beyond") row[key] = nullptr;
    return row;
}

Json SweepTable::text_cell(const std::string& name, const Trial& trial) const {
    if (name == "note") return trial.shown.note;
    if (name == "command") return command_of(trial);
    const Json& details = trial.shown.details;
    if (details.empty()) return "";
    if (name == "bottleneck") {
        const Json& loads = details.at("resources");
        return loads.empty() ? "" : loads[0].at(0).get<std::string>() + "." + loads[0].at(1).get<std::string>();
    }
    std::set<std::string> codes;
    for (const Json& finding : details.at("findings")) codes.insert(finding.at("code").get<std::string>());
    return join({codes.begin(), codes.end()}, " ");
}

void SweepTable::for_each_run(const std::function<void(const Json&)>& take) const {
    for (std::size_t index = 0; index < plan_.points(); ++index) {
        Point point;
        point.index = index;
        point.steps = plan_.search ? points_.at(index).steps : std::vector<std::size_t>{0};
        std::ranges::sort(point.steps);
        for (const std::size_t step : point.steps) {
            for (std::size_t repeat = 0; repeat < plan_.repeat; ++repeat)
                take(cells(run_columns_, point, points_.run(index, step, repeat)));
        }
    }
}

bool SweepTable::is_feasible(const Point& point) const {
    return point.trial.passed() && point.limit != "none" && goals_.meets_constraints(point.trial.all_numbers());
}

bool SweepTable::is_on_front(const Point& point) const {
    return goals_.has_objectives() && is_feasible(point) && front_.has(goals_.costs(point.trial.all_numbers()));
}

std::string SweepTable::command_of(const Trial& trial) const {
    return command_text("run", plan_.arguments(trial.values, trial.shown_repeat));
}

bool SweepTable::passed() const { return feasible > 0 && (plan_.search ? cut_short == 0 : statuses.size() == 1); }

}  // namespace twinbed::explore
