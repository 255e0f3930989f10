#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/explore/compare/differences.h"
#include "tb/explore/values.h"
#include "tb/output/folder.h"
#include "tb/output/html.h"
#include "tb/output/table.h"

namespace twinbed::explore {
namespace {

constexpr const char* comparison_name = "comparison.json";
constexpr std::size_t most_printed = 60;

Json configuration_json(const Side& first, const Side& second) {
    Json all = Json::array();
    if (first.kind != second.kind) return all;
    std::map<std::string, std::pair<Json, Json>> both;
    for (const auto& [key, value] : first.configuration) both[key].first = value;
    for (const auto& [key, value] : second.configuration) both[key].second = value;
    for (const auto& [key, values] : both) {
        const auto& [one, other] = values;
        if (one.is_null() || other.is_null() || canonical(one) != canonical(other))
            all.push_back({{"key", key}, {"a", one}, {"b", other}});
    }
    return all;
}

Json figures_json(const Differences& differences) {
    Json all = Json::array();
    for (const Difference& one : differences.all) {
        Json settings = Json::object();
        for (const auto& [key, text] : one.where->settings) {
            const std::optional<Measure> measure = measure_in(text);
            settings[key] = {{"value", measure ? json_number(measure->value) : Json(text)},
                             {"unit", symbol(measure.value_or(Measure{}).unit.value_or(Unit::ratio))}};
        }
        all.push_back({{"group", one.group},
                       {"name", one.name},
                       {"settings", settings},
                       {"unit", symbol(one.unit)},
                       {"a", json_number(one.first)},
                       {"b", json_number(one.second)},
                       {"change", json_number(one.change)},
                       {"tolerance", one.tolerance ? Json(one.tolerance->text) : Json()},
                       {"within_tolerance", one.within}});
    }
    return all;
}

Json histograms_json(const Differences& differences) {
    Json all = Json::array();
    for (const auto& [first, second] : differences.pairs) {
        for (const auto& [name, samples] : first->distributions) {
            if (second->distributions.contains(name))
                all.push_back({{"name", name}, {"a", samples.counts}, {"b", second->distributions.at(name).counts}});
        }
    }
    return all;
}

/// Of a long list only what differs, and of a longer one only what is beyond its tolerance.
std::vector<const Difference*> worth_printing(const Differences& differences, const std::string& group) {
    std::vector<const Difference*> shown;
    for (const Difference& one : differences.all) {
        if (one.group == group) shown.push_back(&one);
    }
    if (shown.size() > most_printed || group == "counter")
        std::erase_if(shown, [](const Difference* one) { return one->first == one->second; });
    if (shown.size() > most_printed)
        std::stable_partition(shown.begin(), shown.end(), [](const Difference* one) { return !one->within; });
    return shown;
}

std::string and_more(std::size_t count) {
    return count > most_printed ? fmt::format("  and {} more in the report\n", count - most_printed) : "";
}

std::string figures_text(const Differences& differences, const std::string& group, const std::string& title) {
    const std::vector<const Difference*> shown = worth_printing(differences, group);
    Table table({"", "", ">A", ">B", ">change", ">tolerance", ""});
    for (std::size_t row = 0; row < std::min(shown.size(), most_printed); ++row) {
        const Difference& one = *shown[row];
        const auto value = [&](std::optional<double> number) {
            return number ? format_quantity(*number, one.unit, 6) : "none";
        };
        const std::string change = one.first == one.second ? "same"
                                   : one.change            ? fmt::format("{:+.3g}%", 100 * *one.change)
                                                           : "";
        const std::string verdict = one.within ? styled("ok", Style::green) : styled("DIFFERS", Style::red);
        table.add({label_of(*one.where), one.name, value(one.first), value(one.second), change,
                   one.tolerance ? one.tolerance->text : "", one.tolerance ? verdict : ""});
    }
    return table.empty() ? "" : "\n" + styled(title, Style::bold) + "\n" + table.text() + and_more(shown.size());
}

std::string configuration_text(const Json& configuration) {
    Table table({"", "A", "B"});
    const auto value = [](const Json& text) {
        return text.is_null() ? "none" : replace_all(text.get<std::string>(), "\n", " ");
    };
    for (std::size_t row = 0; row < std::min(configuration.size(), most_printed); ++row)
        table.add({configuration[row]["key"], value(configuration[row]["a"]), value(configuration[row]["b"])});
    return table.empty() ? ""
                         : "\n" + styled("Configuration that differs", Style::bold) + "\n" + table.text() +
                               and_more(configuration.size());
}

std::string summarise_comparison(const Differences& differences, const Json& json) {
    std::string text = fmt::format("A: {}\nB: {}\n", json["a"].get<std::string>(), json["b"].get<std::string>());
    for (const std::string note : json["notes"]) text += wrap(note, 2);
    text += configuration_text(json["configuration"]) + figures_text(differences, "metric", "Metrics") +
            figures_text(differences, "distribution", "Distributions") +
            figures_text(differences, "counter", "Counters that differ") + "\n";
    for (std::size_t index = 0; index < std::min(differences.problems.size(), most_printed); ++index)
        text += wrap(differences.problems[index], 0);
    return text + fmt::format("{}: {} of {} figures beyond their tolerance\n",
                              differences.passed() ? styled("passed", Style::green) : styled("failed", Style::red),
                              std::ranges::count(differences.all, false, &Difference::within), differences.all.size());
}

std::pair<Side, Side> read_sides(const CompareOptions& options) {
    std::optional<Side> first = read_twin_side(options.first);
    std::optional<Side> second = read_twin_side(options.second);
    if (!first && !second)
        throw InputError("neither of the two is a result; name the folder of a run or a sweep, or its result.json");
    if (!first) first = read_measured_side(options.first, *second, options.reading);
    if (!second) second = read_measured_side(options.second, *first, options.reading);
    return {std::move(*first), std::move(*second)};
}

}  // namespace

Status compare(const CompareOptions& options, const Output& output) {
    const auto [first, second] = read_sides(options);
    const Differences differences(first, second, options);
    Words notes = differences.notes;
    for (const Side* side : {&first, &second}) notes.insert(notes.end(), side->notes.begin(), side->notes.end());
    const Json json{{"format", stored_format},
                    {"a", first.name},
                    {"b", second.name},
                    {"reference", second.kind == Side::Kind::measurements ? "b" : "a"},
                    {"status", differences.passed() ? "passed" : "failed"},
                    {"problems", differences.problems},
                    {"notes", notes},
                    {"configuration", configuration_json(first, second)},
                    {"figures", figures_json(differences)},
                    {"histograms", histograms_json(differences)}};
    std::string files;
    if (!options.no_report) {
        OutputFolder folder(output.folder, "compare", {comparison_name, Report::file_name}, output.overwrite);
        write_file(folder.work() / comparison_name, dump(json, 1) + "\n");
        Report report(folder.work(), "comparison", first.name + " and " + second.name);
        report.write(dump(json));
        report.close();
        folder.commit();
        files = fmt::format("Files in {}: {} {}\n", folder.path().string(), comparison_name, Report::file_name);
    }
    output.print(output.json ? dump(json, 1) + "\n" : summarise_comparison(differences, json) + files);
    return differences.passed() ? Status::passed : Status::failed;
}

}  // namespace twinbed::explore
