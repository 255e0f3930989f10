#include "tb/output/json.h"

#include <algorithm>
#include <fstream>
#include <map>

#include <nlohmann/json.hpp>

#include "models/core/text.h"

namespace twinbed {
namespace {

using Json = nlohmann::ordered_json;

constexpr int result_format = 1;

/// Whole numbers are written without a fraction, so that scripts get integers for counts.
Json number(double value) {
    return value == std::round(value) && std::abs(value) < 0x1p53 ? Json(static_cast<std::int64_t>(value))
                                                                  : Json(value);
}

/// Adds a key that is known to be new. An ordered_json would search all earlier keys for it.
void append(Json& object, const std::string& key, Json value) {
    object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
    Json array = Json::array();
    for (const auto& item : items) array.push_back(convert(item));
    return array;
}

std::string text_of(const Json& json) { return json.dump(1, ' ', true, Json::error_handler_t::replace) + "\n"; }

Json counts_of(const std::vector<std::pair<std::string, std::int64_t>>& counts) {
    Json object = Json::object();
    for (const auto& [name, count] : counts) append(object, name, count);
    return object;
}

Json config_of(const Node& node) {
    if (node.kind() == Node::Kind::nothing) return nullptr;
    // Variables have been replaced, so a dollar sign that is left is text.
    if (node.kind() == Node::Kind::text) return replace_all(node.text(), "$", "$$");
    if (node.kind() == Node::Kind::list) return array_of(node.list(), config_of);
    Json object = Json::object();
    for (const Node& entry : node.map()) append(object, entry.key, config_of(entry));
    return object;
}

Json metrics_of(const Result& result) {
    Json object = Json::object();
    for (const Result::Figure& metric : result.metrics) {
        append(object, metric.name, {{"value", number(metric.value)}, {"unit", symbol(metric.unit)}});
    }
    return object;
}

Json finding_of(const Result::Finding& finding) {
    return {{"code", finding.code},
            {"where", finding.where},
            {"time_s", finding.time.seconds()},
            {"count", finding.count},
            {"message", finding.message}};
}

Json load_of(const Result::Load& load) {
    return {{"where", load.where},
            {"resource", load.resource},
            {"utilization", load.utilization},
            {"frames_lost", load.frames_lost}};
}

Json phase_of(const Result::Phase& phase) {
    return {{"name", phase.name}, {"time_s", phase.length.seconds()}, {"bottleneck", load_of(phase.bottleneck)}};
}

Json queue_of(const Result::Queue& queue) {
    return {{"where", queue.where}, {"peak", queue.peak}, {"capacity", queue.capacity}, {"unit", queue.unit}};
}

Json hop_of(const Result::Hop& hop) {
    return {
        {"where", hop.where}, {"packets", hop.packets}, {"mean_s", hop.seconds}, {"waiting_s", hop.waiting_seconds}};
}

Json frames_of(const Result::Frames& frames) {
    const auto loss_of = [](const Result::Frames::Loss& loss) {
        return Json{{"where", loss.where}, {"reason", loss.reason}, {"count", loss.count}};
    };
    return {{"sent", frames.sent},
            {"delivered", frames.delivered},
            {"in_flight", frames.in_flight},
            {"dropped", frames.dropped},
            {"drops", array_of(frames.drops, loss_of)},
            {"queued", counts_of(frames.queued)}};
}

Json leg_of(const Result::Leg& leg) {
    return {{"stage", leg.stage},       {"where", leg.where},       {"resource", leg.resource},
            {"service_s", leg.service}, {"waiting_s", leg.waiting}, {"rest_s", leg.rest}};
}
Json bridge_of(const Result::Bridge& bridge) {
    return {{"where", bridge.where}, {"kind", bridge.kind}, {"time", bridge.time_policy}};
}

/// What differs from run to run.
Json real_end_of(const Result::Bridge& bridge) {
    return {{"where", bridge.where},
            {"address", bridge.address},
            {"lag_s", bridge.lag ? Json(bridge.lag->seconds()) : Json()}};
}

Json fast_forward_of(const Result& result) {
    const FastForward::Report& report = result.fast_forward;
    return {{"jumps", report.jumps}, {"skipped_s", report.skipped.seconds()}, {"why_not", result.why_not_skipped()}};
}

Json check_of(const Result::Check& check) {
    return {{"expect", check.text}, {"evaluated", check.evaluated}, {"holds", check.holds}};
}

Json comparison_of(const Result::Comparison& figure) {
    return {{"number", figure.number},
            {"metric", figure.metric},
            {"unit", symbol(figure.unit)},
            {"published", number(figure.published)},
            {"twin", figure.twin ? number(*figure.twin) : Json()},
            {"tolerance", number(figure.tolerance)},
            {"relative", figure.relative},
            {"within_tolerance", figure.within_tolerance()},
            {"role", figure.role},
            {"source", figure.source},
            {"known_miss", figure.known_miss}};
}

Result::Comparison read_comparison(const Json& json) {
    const std::string unit = json.at("unit");
    const Json& twin = json.at("twin");
    return {json.at("number"),
            json.at("metric"),
            parse_measure("1 " + unit).unit.value_or(Unit::count),
            json.at("published"),
            twin.is_null() ? std::nullopt : std::optional(twin.get<double>()),
            json.at("tolerance"),
            json.at("relative"),
            json.at("role"),
            json.at("source"),
            json.at("known_miss")};
}

/// A later release may have more keys, such as a new counter.
bool is_repeated(const Json& earlier, const Json& later) {
    if (earlier.is_array() && later.is_array())
        return std::equal(earlier.begin(), earlier.end(), later.begin(), later.end(), is_repeated);
    if (!earlier.is_object() || !later.is_object()) return earlier == later;
    // An ordered_json would search through all its keys for each.
    std::map<std::string_view, const Json*> by_key;
    for (const auto& [key, value] : later.get_ref<const Json::object_t&>()) by_key[key] = &value;
    return std::ranges::all_of(earlier.get_ref<const Json::object_t&>(), [&](const auto& entry) {
        return by_key.contains(entry.first) && is_repeated(entry.second, *by_key[entry.first]);
    });
}

}  // namespace

std::string to_json(const Result& result) {
    const Json json{
        {"format", result_format},
        {"scenario", result.scenario},
        {"status", name_of(result.status)},
        {"seed", result.seed},
        {"simulated_time_s", result.simulated_time.seconds()},
        {"metrics", metrics_of(result)},
        {"findings", array_of(result.findings, finding_of)},
        {"bottleneck", load_of(result.loads.empty() ? Result::Load{} : result.loads.front())},
        {"phases", array_of(result.phases, phase_of)},
        {"critical_path", array_of(result.critical_path, leg_of)},
        {"expectations", array_of(result.expectations, check_of)},
        {"published", array_of(result.published, comparison_of)},
        {"frames", frames_of(result.frames)},
        {"bridges", array_of(result.bridges, bridge_of)},
        {"hops", array_of(result.hops, hop_of)},
        {"resources", array_of(result.loads, load_of)},
        {"queues", array_of(result.queues, queue_of)},
        {"counters", counts_of(result.counters)},
        {"config", config_of(result.config)},
        {"host",
         {{"wall_time_s", result.wall_seconds},
          {"exact", result.exact},
          {"fast_forward", fast_forward_of(result)},
          {"files", result.files},
          {"bridges", array_of(result.bridges, real_end_of)}}},
    };
    return text_of(json);
}

std::string to_json(const std::vector<ValidatedFigure>& figures) {
    return text_of(array_of(figures, [](const ValidatedFigure& row) {
        Json json{{"scenario", row.scenario}, {"when", config_of(row.when)}};
        json.update(comparison_of(row.figure));
        return json;
    }));
}

std::vector<Result::Comparison> read_comparisons(const std::filesystem::path& file) {
    const Json json = Json::parse(std::ifstream(file));
    std::vector<Result::Comparison> figures;
    for (const Json& figure : json.at("published")) figures.push_back(read_comparison(figure));
    return figures;
}

std::string read_scenario_name(const std::filesystem::path& file) {
    const Json json = Json::parse(std::ifstream(file), nullptr, false);
    return json.contains("scenario") && json["scenario"].is_string() ? json["scenario"].get<std::string>()
                                                                     : file.string();
}

std::vector<std::string> list_differences(const std::filesystem::path& file, const std::string& other) {
    const Json first = Json::parse(std::ifstream(file), nullptr, false);
    const Json second = Json::parse(other);
    std::vector<std::string> keys;
    for (const auto& [key, value] : second.items()) {
        // A result does not repeat the published figures.
        if (key != "host" && key != "published" && key != "config" && first.contains(key) &&
            !is_repeated(first[key], value))
            keys.push_back(key);
    }
    return keys;
}

std::vector<std::string> read_file_names(const std::filesystem::path& file) {
    if (std::error_code missing; !std::filesystem::is_regular_file(file, missing)) return {};  // a pipe would block
    try {
        // Keeping the counters of a large platform in order would take seconds.
        const auto is_wanted = [](int depth, Json::parse_event_t event, const Json& key) {
            return depth != 1 || event != Json::parse_event_t::key || key == "host";
        };
        return Json::parse(std::ifstream(file), is_wanted).at("host").at("files");
    } catch (const std::exception&) {
        return {};
    }
}

}  // namespace twinbed
