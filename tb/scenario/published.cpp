#include "tb/scenario/published.h"

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed {
namespace {

Unit unit_of(const Node& name, const std::vector<Metric*>& metrics) {
    std::vector<std::string> names;
    for (const Metric* metric : metrics) {
        if (metric->name() == name.text()) return metric->unit();
        names.push_back(metric->name());
    }
    name.refuse(fmt::format("no step measures '{}'; {}", name.text(), suggest(name.text(), names)));
}

/// Unlike a parameter, a published mean need not be whole.
double read_value(const Node& node, Unit unit) {
    return located_at(node.where, [&] {
        const Measure measure = parse_measure(node.text());
        const bool fits =
            measure.unit ? measure.unit == unit : unit == Unit::count || unit == Unit::cycles || unit == Unit::size;
        return fits ? measure.value : parse_quantity(node.text(), unit);
    });
}

Result::Comparison read_figure(const Node& entry, const std::vector<Metric*>& metrics) {
    Result::Comparison figure;
    figure.metric = entry.require("metric").text();
    figure.unit = unit_of(entry["metric"], metrics);
    figure.published = read_value(entry.require("value"), figure.unit);
    const Node& tolerance = entry.require("tolerance");
    figure.relative = trim(tolerance.text()).ends_with('%');
    figure.tolerance = read_value(tolerance, figure.relative ? Unit::ratio : figure.unit);
    if (figure.tolerance < 0) tolerance.refuse("a tolerance cannot be negative; leave the sign out");
    figure.role = entry.require("role").text();
    if (figure.role != "fitted" && figure.role != "predicted") entry["role"].refuse("write 'fitted' or 'predicted'");
    figure.source = entry.require("source").text();
    if (const Node* reason = entry.find("known_miss")) figure.known_miss = reason->text();
    return figure;
}

}  // namespace

std::vector<Result::Comparison> read_published(const std::vector<PublishedFigure>& figures,
                                               const std::vector<Metric*>& metrics) {
    std::vector<Result::Comparison> applying;
    for (std::size_t number = 0; number < figures.size(); ++number) {
        Result::Comparison figure = read_figure(figures[number].entry, metrics);
        figure.number = number;
        if (figures[number].applies) applying.push_back(std::move(figure));
    }
    return applying;
}

std::vector<Result::Comparison> compare_published(std::vector<Result::Comparison> figures, const Result& result) {
    for (Result::Comparison& figure : figures) {
        if (const Result::Figure* metric = result.metric(figure.metric)) figure.twin = metric->value;
    }
    return figures;
}

}  // namespace twinbed
