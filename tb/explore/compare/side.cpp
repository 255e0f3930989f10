#include "tb/explore/compare/side.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/explore/statistics.h"
#include "tb/explore/sweep/files.h"
#include "tb/explore/sweep/plan_file.h"
#include "tb/explore/values.h"
#include "tb/os/text_file.h"

namespace twinbed::explore {
namespace {

bool is_there(const std::filesystem::path& path) {
    std::error_code missing;
    return std::filesystem::exists(path, missing);
}

void flatten(const Json& json, const std::string& path, std::map<std::string, std::string>& flat) {
    if (json.is_string()) flat[path] = json;
    if (!json.is_structured()) return;
    for (const auto& [key, value] : json.items()) {
        const std::string step = json.is_array() ? fmt::format("[{}]", std::stoi(key) + 1) : "." + key;
        flatten(value, path.empty() ? key : path + step, flat);
    }
}

/// A platform's parameters are all under `set`, so of the platform itself only its parts and their wiring count.
std::map<std::string, std::string> configuration_of(const Json& config) {
    std::map<std::string, std::string> flat;
    flatten(config.at("platform"), "platform", flat);
    std::erase_if(flat,
                  [](const auto& entry) { return !entry.first.ends_with(".model") && !entry.first.ends_with(']'); });
    for (const char* group : {"vars", "set"}) flatten(config.at(group), "", flat);
    for (const char* group : {"steps", "faults", "expect"}) flatten(config.at(group), group, flat);
    return flat;
}

bool is_whole(double value) { return value == std::round(value); }

void add_known_setting(Side& side, const std::string& name, const std::string& value) {
    const std::optional<Measure> measure = measure_in(value);
    if (!measure) return side.known.push_back({name, true, {}});
    // A variable's bare number may be a size, which the unit in a column's title has to settle.
    side.known.push_back({name, true, measure->unit.value_or(Unit::count),
                          measure->unit.value_or(Unit::size) == Unit::size && is_whole(measure->value)});
}

Side read_run(const std::string& name, const std::filesystem::path& file, const Json& result) {
    Side side{name, Side::Kind::run, {}, configuration_of(result.at("config"))};
    Record& record = side.records.emplace_back(
        Record{{}, result.at("status"), metrics_in(result), frames_and_findings_in(result), {}});
    for (const auto& [counter, count] : result.at("counters").items()) record.counters[counter] = count;
    for (const auto& [key, value] : side.configuration) add_known_setting(side, key, value);
    for (const Figure& metric : record.metrics) side.known.push_back({metric.name, false, metric.unit});
    for (const std::string written : result.at("host").at("files")) {
        const std::filesystem::path samples = file.parent_path() / written;
        if (samples.extension() != ".csv") continue;
        if (!is_there(samples)) {
            side.notes.push_back(fmt::format("{} is missing, so it is not compared.", samples.string()));
            continue;
        }
        Distribution distribution = read_samples(samples);
        if (distribution.total == 0) continue;
        record.distributions[samples.stem()] = std::move(distribution);
        side.known.insert(side.known.end(), {{samples.stem(), false, Unit::time},
                                             {samples.stem().string() + ".cycles", false, Unit::cycles}});
    }
    if (record.distributions.size() == 1)
        side.known.push_back({"cycles", false, Unit::cycles});  // as in the twin's own file
    return side;
}

void add_key_column(Side& side, const std::string& title, std::optional<Unit> unit, const Json& rows) {
    bool whole = unit == Unit::size || unit == Unit::ratio;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Json& cell = rows[index].at(title);
        whole &= !cell.is_number_float();
        side.records[index].settings[title] = unit ? setting_text(cell, *unit) : cell.get<std::string>();
    }
    side.keys.push_back(title);
    side.known.push_back({title, true, unit, whole});
}

void add_metric_column(Side& side, const std::string& title, Unit unit, const Json& rows) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (rows[index].at(title).is_number()) side.records[index].metrics.push_back({title, rows[index][title], unit});
    }
    side.known.push_back({title, false, unit});
}

Side read_sweep(const std::string& name, const Json& table) {
    Side side{name, Side::Kind::sweep, {}, table.at("settings")};
    const Json& rows = table.at("rows");
    if (rows.empty()) throw InputError({name}, "this sweep has no points");
    for (const Json& row : rows) side.records.emplace_back().status = row.at("status");
    for (const Json& column : table.at("columns")) {
        const std::string title = column.at("name");
        const auto unit = column.at("unit").is_null() ? std::nullopt : std::optional(unit_with_symbol(column["unit"]));
        // The limit that a search has found is a result.
        if (column.at("role") == "metric" || table.at("search") == title) {
            add_metric_column(side, title, unit.value_or(Unit::ratio), rows);
        } else if (column["role"] == "key") {
            add_key_column(side, title, unit, rows);
        }
    }
    for (const auto& [key, value] : side.configuration) add_known_setting(side, key, value);
    return side;
}

/// Adds a figure to the distribution that it is a sample of, if there is one.
bool add_sample(const Figure& figure, const Record& twin, Record& record) {
    if (std::ranges::count(twin.metrics, figure.name, &Figure::name) > 0) return false;
    for (const auto& [name, theirs] : twin.distributions) {
        if (figure.name != name && figure.name != name + ".cycles" && figure.name != "cycles") continue;
        Distribution& samples = record.distributions[name];
        samples.seconds_per_cycle = theirs.seconds_per_cycle;
        samples.add(std::round(figure.unit == Unit::time ? figure.value / theirs.seconds_per_cycle : figure.value));
        return true;
    }
    return false;
}

}  // namespace

std::optional<std::string> Side::setting(const Record& record, const std::string& key) const {
    if (record.settings.contains(key)) return record.settings.at(key);
    return configuration.contains(key) ? std::optional(configuration.at(key)) : std::nullopt;
}

std::optional<Side> read_twin_side(const std::string& name) {
    std::filesystem::path file = name;
    if (!is_there(file)) throw InputError({name}, "there is no such file or folder");
    if (file.filename() == "sweep.csv" || file.filename() == plan_file_name) {
        if (is_there(file.parent_path() / table_file_name)) file.replace_filename(table_file_name);
    } else if (std::filesystem::is_directory(file)) {
        if (is_there(file / plan_file_name) && is_there(file / "result.json"))
            throw InputError({name},
                             "this folder holds both a run and a sweep; name its result.json or its table.json");
        file /= is_there(file / plan_file_name) ? table_file_name : "result.json";
        if (!is_there(file)) throw InputError({name}, "this folder holds no result of a run, and no finished sweep");
    }
    if (!trim(read_start_of(file, 100)).starts_with('{') && file.extension() != ".json") return std::nullopt;
    const Json json = read_stored(file);
    try {
        return json.contains("rows") ? read_sweep(name, json) : read_run(name, file, json);
    } catch (const Json::exception&) {
        throw InputError({file.string()}, "this is neither a run's result.json nor a sweep's table.json");
    }
}

Side read_measured_side(const std::string& name, const Side& twin, const Reading& reading) {
    const Measurements measurements = read_measurements(name, twin.known, reading);
    Side side{name};
    side.notes = measurements.notes;
    for (const Override& setting : measurements.rows.front().settings) side.keys.push_back(setting.key);
    if (!measurements.without_unit.empty())
        side.notes.push_back(
            fmt::format("Without a unit, and so in the base unit: {}.", join(measurements.without_unit, ", ")));
    std::map<Words, std::size_t> places;
    std::map<std::pair<std::size_t, std::string>, Estimate> means;
    for (const Measurements::Row& row : measurements.rows) {
        Words values;
        for (const Override& setting : row.settings) values.push_back(canonical(setting.text));
        const auto [place, is_new] = places.emplace(values, side.records.size());
        if (is_new) side.records.emplace_back();
        Record& record = side.records[place->second];
        for (const Override& setting : row.settings) record.settings[setting.key] = setting.text;
        for (const Figure& figure : row.figures) {
            if (add_sample(figure, twin.records.front(), record)) continue;
            Estimate& mean = means[{place->second, figure.name}];
            mean.add(figure.value);
            const auto metric = std::ranges::find(record.metrics, figure.name, &Figure::name);
            (metric == record.metrics.end() ? record.metrics.emplace_back(figure) : *metric).value = mean.mean();
        }
    }
    return side;
}

}  // namespace twinbed::explore
