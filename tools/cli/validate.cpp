#include <set>

#include <fmt/core.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/output/json.h"
#include "tb/output/summary.h"
#include "tb/output/table.h"
#include "tb/scenario/child_runs.h"
#include "tools/cli/commands.h"

namespace twinbed {
namespace {

/// One run, which replays all the figures that were measured in one configuration.
struct Case {
    std::string scenario;
    std::vector<PublishedFigure> all_figures;
    Node when;
    Node shortcut;
};

std::vector<std::string> choose_scenarios(const std::string& pattern) {
    const std::vector<std::string> shipped = shipped_names(FileKind::scenario);
    std::vector<std::string> chosen;
    std::ranges::copy_if(shipped, std::back_inserter(chosen), [&](const std::string& name) {
        return pattern.empty() || glob_matches(pattern, name) || glob_matches(pattern + "/*", name);
    });
    if (!chosen.empty()) return chosen;
    if (find_file(FileKind::scenario, argument(pattern))) return {pattern};
    throw InputError(fmt::format("no scenario matches '{}'; {}", pattern, suggest(pattern, shipped)));
}

std::vector<Case> find_cases(const std::string& pattern) {
    std::vector<Case> cases;
    for (const std::string& name : choose_scenarios(pattern)) {
        const Scenario scenario = load_scenario(name);
        std::set<std::string> seen;
        for (const PublishedFigure& figure : scenario.published) {
            std::string settings;
            for (const Node& variable : figure.when.map()) settings += variable.key + "=" + variable.text() + "\n";
            if (seen.insert(settings).second) cases.push_back({name, scenario.published, figure.when, figure.shortcut});
        }
    }
    return cases;
}

std::vector<std::string> arguments_for(const Case& one, bool exact) {
    std::vector<std::string> arguments{one.scenario};
    for (const Node* group : {&one.when, &one.shortcut}) {
        for (const Node& variable : group->map())
            arguments.insert(arguments.end(), {"--set", variable.key + "=" + variable.text()});
    }
    if (exact) arguments.emplace_back("--exact");
    return arguments;
}

/// The variables that tell this case from the others of its scenario.
std::string label(const Case& one) {
    std::vector<std::string> parts;
    for (const Node& variable : one.when.map()) {
        const auto differs = [&](const PublishedFigure& other) {
            return !same_value(other.when[variable.key], variable);
        };
        if (std::ranges::any_of(one.all_figures, differs))
            parts.push_back(variable.key + "=" + replace_all(variable.text(), " ", ""));
    }
    for (const Node& variable : one.shortcut.map()) parts.push_back(variable.key + "=" + variable.text());
    return join(parts, " ");
}

class Report {
public:
    void add(const Case& one, const ChildRun& run) {
        if (run.exit_status == exit_status::bad_input)
            throw InputError(std::string(trim(replace_all(run.errors, "twinbed: ", ""))));
        if (run.exit_status != exit_status::passed) {
            table_.add({one.scenario, label(one), "", "", "", "", "", "", styled("RUN FAILED", Style::red)});
            ++misses_;
            return;
        }
        for (const Result::Comparison& figure : read_comparisons(run.folder / "result.json")) {
            if (seen_.emplace(one.scenario, figure.number).second) add_figure(one, figure);
        }
    }

    std::string text() const {
        std::string text = table_.text() + "\n";
        for (std::size_t index = 0; index < notes_.size(); ++index)
            text += wrap(fmt::format("[{}] {}", index + 1, notes_[index]), 2);
        return text + fmt::format("\n{} figures: {} within tolerance, {} known misses, {} misses\n",
                                  within_ + known_ + misses_, within_, known_, misses_);
    }

    std::string json() const { return to_json(figures_); }
    bool passed() const { return misses_ == 0; }

private:
    void add_figure(const Case& one, const Result::Comparison& figure) {
        const auto show = [&](double value) { return format_quantity(value, figure.unit, 5); };
        const bool is_known_miss = !figure.within_tolerance() && !figure.known_miss.empty();
        table_.add({one.scenario, label(one), figure.metric, show(figure.published),
                    figure.twin ? show(*figure.twin) : "none", figure.error_text(), figure.tolerance_text(),
                    figure.role, verdict_of(figure),
                    note(figure.source) + (is_known_miss ? note(figure.known_miss) : "")});
        figures_.push_back({one.scenario, one.when, figure});
        int& missed = is_known_miss ? known_ : misses_;
        ++(figure.within_tolerance() ? within_ : missed);
    }

    std::string note(const std::string& text) {
        const auto number = std::ranges::find(notes_, text) - notes_.begin();
        if (number == std::ssize(notes_)) notes_.push_back(text);
        return fmt::format("[{}]", number + 1);
    }

    Table table_{{"scenario", "when", "metric", ">published", ">twin", ">error", ">tolerance", "role", "", "source"}};
    std::set<std::pair<std::string, std::size_t>> seen_;
    std::vector<ValidatedFigure> figures_;
    std::vector<std::string> notes_;
    int within_ = 0;
    int known_ = 0;
    int misses_ = 0;
};

}  // namespace

int validate_command(const std::string& pattern, bool exact, bool json) {
    const std::vector<Case> cases = find_cases(pattern);
    if (cases.empty() && !json) {
        print(fmt::format("No published figures to replay for '{}'.\n", pattern));
        return exit_status::passed;
    }
    ChildRuns children;
    for (const Case& one : cases) children.add(arguments_for(one, exact));
    const std::vector<ChildRun>& runs = children.run_all();
    if (interrupt_requested()) return exit_status::interrupted;
    Report report;
    for (std::size_t index = 0; index < cases.size(); ++index) report.add(cases[index], runs[index]);
    print(json ? report.json() : report.text());
    return report.passed() ? exit_status::passed : exit_status::failed;
}

}  // namespace twinbed
