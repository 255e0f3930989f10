#include "tb/explore/runs/outcome.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/explore/runs/outline.h"
#include "tb/explore/values.h"

namespace twinbed::explore {
namespace {

Json first_few(const Json& list) {
    constexpr std::size_t most_kept = 10;
    return Json::array_t(list.begin(), list.begin() + static_cast<std::ptrdiff_t>(std::min(list.size(), most_kept)));
}

/// Only what a diagram shows.
Json bare_platform(const Json& platform) {
    Json bare{{"components", Json::object()}, {"links", Json::object()}};
    for (const auto& [name, part] : platform.at("components").items())
        bare["components"][name]["model"] = part.at("model");
    const Json links = platform.value("links", Json::object());
    for (const auto& [name, link] : links.items()) bare["links"][name]["between"] = link.at("between");
    if (platform.contains("connect")) bare["connect"] = platform["connect"];
    return bare;
}

std::string why_it_failed(const Json& result) {
    for (const Json& check : result.at("expectations")) {
        if (check.at("holds") == false && result.at("status") == "failed")
            return fmt::format("expected {}, but that is {}", check.at("expect").get<std::string>(),
                               check.at("evaluated").get<std::string>());
    }
    for (const Json& finding : result.at("findings")) {
        if (finding.at("code") == "stall") return finding.at("message");
    }
    return result.at("findings").empty() ? "" : result["findings"].back().at("message");
}

std::optional<double> kept_number(const Json& result, const std::string& name) {
    if (result.at("counters").contains(name)) return result["counters"][name].get<double>();
    for (const char* group : {"vars", "set"}) {
        const Json& values = result.at("config").at(group);
        if (values.contains(name) && values[name].is_string()) return number_in(values[name]);
    }
    return std::nullopt;
}

Outcome from_result(const Json& result, const Words& kept) {
    Outcome outcome{result.at("status"), "", metrics_in(result), frames_and_findings_in(result)};
    if (outcome.status != "passed") outcome.note = why_it_failed(result);
    for (const std::string& name : kept) {
        if (const std::optional<double> number = kept_number(result, name)) outcome.numbers[name] = *number;
    }
    Json resources = Json::array();
    for (const Json& load : first_few(result.at("resources")))
        resources.push_back({load.at("where"), load.at("resource"), round_to_digits(load.at("utilization"), 3)});
    Json published = Json::array();
    for (const Json& figure : result.at("published"))
        published.push_back({figure.at("metric"), figure.at("published"), figure.at("source")});
    outcome.details = {{"findings", first_few(result.at("findings"))},
                       {"resources", resources},
                       {"published", published},
                       {"variables", result.at("config").at("vars")},
                       {"platform", bare_platform(result.at("config").at("platform"))}};
    return outcome;
}

}  // namespace

std::optional<double> Outcome::value(const std::string& name) const {
    if (const auto metric = std::ranges::find(metrics, name, &Figure::name); metric != metrics.end())
        return metric->value;
    return numbers.contains(name) ? std::optional(numbers.at(name)) : std::nullopt;
}

Outcome invalid_outcome(const std::string& complaint) {
    constexpr std::string_view option = "--set ";  // which the user did not write
    return {"invalid", complaint.substr(complaint.starts_with(option) ? option.size() : 0)};
}

Outcome outcome_of(const ChildRun& run, const Words& kept, const ChildLimits& limits) {
    constexpr int bad_input = 2;
    constexpr int signalled = 128;
    if (run.excess == ChildRun::Excess::time)
        return {"timeout", fmt::format("it took more than {:g} s; raise --timeout", limits.seconds)};
    if (run.excess == ChildRun::Excess::memory)
        return {"out-of-memory", fmt::format("it took more than {}; raise --memory", format_size(limits.bytes))};
    if (run.exit_status == bad_input) return invalid_outcome(complaint_in(run.errors));
    if (run.exit_status > signalled)
        return {"crashed", fmt::format("it was ended by signal {}", run.exit_status - signalled)};
    Words unused{"hops", "queues", "phases", "critical_path"};
    if (kept.empty()) unused.emplace_back("counters");
    const Json result = read_json(run.folder / "result.json", unused);
    if (!result.is_object()) return {"crashed", complaint_in(run.errors)};
    return from_result(result, kept);
}

Json outcome_json(const Outcome& outcome) {
    Json json{
        {"status", outcome.status}, {"note", outcome.note}, {"metrics", Json::object()}, {"numbers", Json::object()}};
    for (const Figure& metric : outcome.metrics)
        json["metrics"][metric.name] = {{"value", json_number(metric.value)}, {"unit", symbol(metric.unit)}};
    for (const auto& [name, number] : outcome.numbers) json["numbers"][name] = json_number(number);
    json["details"] = outcome.details;
    return json;
}

Outcome read_outcome(const Json& json) {
    return {json.at("status"), json.at("note"), metrics_in(json), json.at("numbers"), json.at("details")};
}

std::vector<Figure> metrics_in(const Json& result) {
    std::vector<Figure> metrics;
    for (const auto& [name, metric] : result.at("metrics").items()) {
        if (metric.at("value").is_number())
            metrics.push_back({name, metric["value"], unit_with_symbol(metric.at("unit"))});
    }
    return metrics;
}

std::map<std::string, double> frames_and_findings_in(const Json& result) {
    std::map<std::string, double> numbers;
    for (const std::string name : {"sent", "delivered", "in_flight", "dropped"})
        numbers["frames." + name] = result.at("frames").at(name);
    for (const Json& finding : result.at("findings"))
        numbers["findings." + finding.at("code").get<std::string>()] += finding.at("count").get<double>();
    return numbers;
}

}  // namespace twinbed::explore
