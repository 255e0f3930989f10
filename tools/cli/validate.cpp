#include <set>

#include <fmt/core.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/os/temporary_folder.h"
#include "tb/output/fidelity.h"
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

std::vector<ChildRun> run_cases(const std::vector<Case>& cases, bool exact, const std::filesystem::path& folder) {
    std::vector<ChildRun> runs(cases.size());
    ChildRuns children(folder);
    for (std::size_t next = 0; (next < cases.size() || !children.idle()) && !interrupt_requested();) {
        for (; next < cases.size() && children.has_room(); ++next)
            children.start(next, arguments_for(cases[next], exact));
        if (const std::optional<ChildRun> ended = children.wait()) runs[ended->tag] = *ended;
    }
    return runs;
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

class Verdicts {
public:
    void add(const Case& one, const ChildRun& run) {
        if (run.exit_status == exit_status::bad_input)
            throw InputError(std::string(trim(replace_all(run.errors, "twinbed: ", ""))));
        if (run.exit_status != exit_status::passed) {
            failures += fmt::format("RUN FAILED: twinbed run {}\n", join(run.arguments, " "));
            return;
        }
        for (const Result::Comparison& figure : read_comparisons(run.folder / "result.json")) {
            if (seen_.emplace(one.scenario, figure.number).second)
                figures.push_back({one.scenario, one.when, label(one), figure});
        }
    }

    bool passed() const {
        return failures.empty() && std::ranges::all_of(figures, [](const ValidatedFigure& row) {
                   return row.figure.within_tolerance() || !row.figure.known_miss.empty();
               });
    }

    std::vector<ValidatedFigure> figures;
    std::string failures;

private:
    std::set<std::pair<std::string, std::size_t>> seen_;
};

}  // namespace

int validate_command(const std::string& pattern, bool exact, Layout layout) {
    const std::vector<Case> cases = find_cases(pattern);
    if (cases.empty() && layout == Layout::text) {
        print(fmt::format("No published figures to replay for '{}'.\n", pattern));
        return exit_status::passed;
    }
    const TemporaryFolder scratch;
    const std::vector<ChildRun> runs = run_cases(cases, exact, scratch.path());
    if (interrupt_requested()) return exit_status::interrupted;
    Verdicts report;
    for (std::size_t index = 0; index < cases.size(); ++index) report.add(cases[index], runs[index]);
    if (layout == Layout::json) print(to_json(report.figures));
    if (layout == Layout::text) print(fidelity_as_text(report.figures));
    if (layout == Layout::markdown) print(fidelity_as_markdown(report.figures));
    say(report.failures);
    return report.passed() ? exit_status::passed : exit_status::failed;
}

}  // namespace twinbed
