#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/explore/sweep/files.h"
#include "tb/output/table.h"

namespace twinbed::explore {
namespace {

constexpr std::size_t most_listed = 50;
constexpr std::size_t most_explained = 3;

/// Some points, with the columns that matter most.
class Listing {
public:
    explicit Listing(const SweepTable& table) : table_(table), text_(titles()) {}

    void add(const Point& point) {
        if (++count_ > most_listed) return;
        const Json row = table_.row(point);
        Words cells;
        for (const std::size_t column : shown_) cells.push_back(cell(row, column));
        text_.add(cells);
    }

    std::size_t count() const { return count_; }

    std::string text() const {
        const auto hidden = static_cast<std::int64_t>(count_) - static_cast<std::int64_t>(most_listed);
        return text_.text() + (hidden > 0 ? fmt::format("  and {} more in sweep.csv\n", group_digits(hidden)) : "");
    }

private:
    Words titles() {
        Words all;
        for (std::size_t index = 0; const Column& column : table_.columns()) {
            const bool is_number = column.role == Column::Role::metric || column.role == Column::Role::margin;
            const bool is_wordy = column.role == Column::Role::text && column.name != "bottleneck";
            const bool is_headline =
                column.role == Column::Role::metric && std::ranges::count(table_.headline(), column.source) > 0;
            if (is_headline || (!is_number && !is_wordy)) {
                shown_.push_back(index);
                all.push_back((column.unit ? ">" : "") + column.name);
            }
            ++index;
        }
        return all;
    }

    std::string cell(const Json& row, std::size_t index) const {
        const Column& column = table_.columns()[index];
        const Json& value = row[index];
        if (value.is_null()) return "";
        if (column.role == Column::Role::status) return value == "passed" ? "" : styled(value, Style::red);
        if (column.role == Column::Role::feasible) return value == 1 ? "yes" : "no";
        if (column.role == Column::Role::pareto) return value == 1 ? "*" : "";
        if (value.is_string()) return replace_all(value.get<std::string>(), "\n", " ");
        const bool is_name_like = column.role == Column::Role::key && symbol(*column.unit).empty();
        std::string text = is_name_like ? dump(value) : format_quantity(value, *column.unit, 5);
        if (table_.columns()[index + 1].role == Column::Role::margin && row[index + 1].is_number() &&
            row[index + 1] != 0)
            text += " \u00b1 " + format_quantity(row[index + 1], *column.unit, 2);
        return text;
    }

    const SweepTable& table_;
    std::vector<std::size_t> shown_;
    Table text_;
    std::size_t count_ = 0;
};

std::string titled(const std::string& title, const std::string& body) {
    return body.empty() ? "" : "\n" + styled(title, Style::bold) + "\n" + body;
}

std::string objectives_text(const Question& question) {
    Words parts;
    for (const std::string& text : question.minimize) parts.push_back("least " + text);
    for (const std::string& text : question.maximize) parts.push_back("most " + text);
    return join(parts, ", ") + (question.require.empty() ? "" : "; with " + join(question.require, " and "));
}

std::string points_title(const Plan& plan) {
    if (plan.search)
        return fmt::format("The last {} at which {}", plan.search->key,
                           plan.condition.empty() ? "the run passes" : join(plan.condition, " and "));
    return plan.repeat > 1 ? fmt::format("Means of {} seeds, with their 95% confidence intervals", plan.repeat)
                           : "Points";
}

std::string totals_text(const SweepTable& table) {
    const auto count = [](std::size_t number) { return group_digits(static_cast<std::int64_t>(number)); };
    Words parts;
    for (const auto& [status, points] : table.statuses) parts.push_back(count(points) + " " + status);
    const std::size_t points = table.plan().points();
    std::string text = fmt::format("\n{} point{}: {}", count(points), points == 1 ? "" : "s", join(parts, ", "));
    if (!table.plan().question.require.empty()) text += "; " + count(table.feasible) + " within the constraints";
    if (table.plan().search && table.feasible == 0) text += "; no limit was found";
    return text + "\n";
}

}  // namespace

std::string summarise_sweep(const SweepTable& table) {
    const Plan& plan = table.plan();
    Listing all(table);
    Listing front(table);
    std::string failures;
    std::map<std::string, std::size_t> explained;
    Point example = table.points().at(0);
    for (std::size_t index = 0; index < plan.points(); ++index) {
        const Point point = table.points().at(index);
        const Outcome& outcome = point.trial.shown;
        if (outcome.status == "pending") continue;
        all.add(point);
        if (table.is_on_front(point)) {
            if (front.count() == 0) example = point;
            front.add(point);
        }
        if (point.trial.passed() || ++explained[outcome.status] > most_explained) continue;
        failures += fmt::format("  point {}, {}\n{}    {}\n", index + 1, styled(outcome.status, Style::red),
                                wrap(outcome.note, 4), table.command_of(point.trial));
    }
    return styled(plan.title, Style::bold) + "\n" + wrap(plan.description, 2) + titled(points_title(plan), all.text()) +
           titled("Pareto front: " + objectives_text(plan.question), front.text()) +
           titled("Why points did not pass", failures) +
           titled(fmt::format("To see point {} with its waveform (each row of sweep.csv has its command)",
                              example.index + 1),
                  "  " + table.command_of(example.trial) + " --wave\n") +
           totals_text(table);
}

}  // namespace twinbed::explore
