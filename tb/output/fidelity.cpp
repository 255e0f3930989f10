#include "tb/output/fidelity.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "tb/output/summary.h"
#include "tb/output/table.h"

namespace twinbed {
namespace {

using Figures = std::span<const ValidatedFigure>;

constexpr const char* fidelity_preamble = R"(# Fidelity

`twinbed validate --markdown` generates this page, by replaying every measurement that others have published of the
modelled hardware. The tests fail if a figure here changes. twinbed has not run beside a real card, NIC, drive or board.
[Assumptions](reference/assumptions.md) says what is fitted, assumed and left out.

A *fitted* figure has set a parameter, and shows only that the model can match it. A *predicted* one has not. Where a row
names `compute=off` or fewer packets, the run was shortened in a way that does not change its figure.

)";

bool is_known_miss(const ValidatedFigure& row) {
    return !row.figure.within_tolerance() && !row.figure.known_miss.empty();
}

/// The figures, with a number for each source and each reason for a miss.
struct FigureTable {
    FigureTable(Figures figures, bool names_scenario) {
        for (const ValidatedFigure& row : figures) {
            const Result::Comparison& figure = row.figure;
            const auto show = [&](double value) { return format_quantity(value, figure.unit, 5); };
            std::string marks = note(figure.source);
            if (is_known_miss(row)) marks += note(figure.known_miss);
            table.add({names_scenario ? row.scenario : "", row.label, figure.metric, show(figure.published),
                       figure.twin ? show(*figure.twin) : "none", figure.error_text(), figure.tolerance_text(),
                       figure.role, verdict_of(figure), marks});
        }
    }

    std::string note(const std::string& text) {
        const auto number = std::ranges::find(notes, text) - notes.begin();
        if (number == std::ssize(notes)) notes.push_back(text);
        return fmt::format("[{}]", number + 1);
    }

    Table table{{"scenario", "when", "metric", ">published", ">twin", ">error", ">tolerance", "role", "", "source"}};
    std::vector<std::string> notes;
};

/// How many figures have a role, and their median and worst error.
std::vector<std::string> errors_of(Figures figures, const char* role) {
    std::vector<double> errors;
    for (const ValidatedFigure& row : figures) {
        const Result::Comparison& figure = row.figure;
        if (figure.role == role) errors.push_back(std::abs(figure.twin.value_or(0) / figure.published - 1));
    }
    if (errors.empty()) return {"0", "", ""};
    std::ranges::sort(errors);
    const double median = (errors[errors.size() / 2] + errors[(errors.size() - 1) / 2]) / 2;
    return {std::to_string(errors.size()), fmt::format("{:.2f}%", 100 * median),
            fmt::format("{:.2f}%", 100 * errors.back())};
}

std::string count_verdicts(Figures figures) {
    const auto within = std::ranges::count_if(figures, [](const auto& row) { return row.figure.within_tolerance(); });
    const auto known = std::ranges::count_if(figures, is_known_miss);
    return fmt::format("{} figures: {} within tolerance, {} known misses, {} misses\n", figures.size(), within, known,
                       std::ssize(figures) - within - known);
}

}  // namespace

std::string fidelity_as_text(const std::vector<ValidatedFigure>& figures) {
    const FigureTable all(figures, true);
    std::string text = all.table.text() + "\n";
    for (std::size_t index = 0; index < all.notes.size(); ++index)
        text += wrap(fmt::format("[{}] {}", index + 1, all.notes[index]), 2);
    return text + "\n" + count_verdicts(figures);
}

std::string fidelity_as_markdown(const std::vector<ValidatedFigure>& figures) {
    Table overview(
        {"scenario", ">predicted", ">median error", ">worst", ">fitted", ">median error", ">worst", ">known misses"});
    std::string sections;
    for (auto first = figures.begin(); first != figures.end();) {
        const Figures group(first, std::find_if(first, figures.end(),
                                                [&](const auto& row) { return row.scenario != first->scenario; }));
        std::vector<std::string> row{first->scenario};
        for (const char* role : {"predicted", "fitted"})
            std::ranges::copy(errors_of(group, role), std::back_inserter(row));
        row.push_back(std::to_string(std::ranges::count_if(group, is_known_miss)));
        overview.add(row);

        const FigureTable own(group, false);
        sections += fmt::format("\n## {}\n\n{}\n", first->scenario, own.table.markdown());
        for (std::size_t index = 0; index < own.notes.size(); ++index)
            sections += fmt::format("{}. {}\n", index + 1, own.notes[index]);
        first += std::ssize(group);
    }
    return fidelity_preamble + count_verdicts(figures) + "\n" + overview.markdown() + sections;
}

}  // namespace twinbed
