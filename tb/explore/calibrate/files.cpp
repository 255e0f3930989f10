#include "tb/explore/calibrate/files.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/explore/values.h"
#include "tb/output/html.h"
#include "tb/output/table.h"

namespace twinbed::explore {
namespace {

constexpr const char* preset_name = "preset.yaml";
constexpr const char* calibration_name = "calibration.json";

/// The component whose own preset could hold this key, if any.
std::string device_of(const Unknown& unknown, const Outline& outline) {
    const std::string owner = unknown.setting.name.substr(0, unknown.setting.name.rfind('.'));
    const bool is_plain =
        !unknown.setting.is_variable && unknown.setting.name.find_first_of("*?[") == std::string::npos;
    return is_plain && outline.presets.contains(owner) ? owner : "";
}

std::string device_file(const std::string& device) { return device + "-preset.yaml"; }

/// In JSON's quotes, any text is text to YAML too.
std::string yaml_text(const std::string& text) { return dump(text); }

/// How a file in `folder` has to name a shipped name or a path.
std::string reference_from(const std::filesystem::path& folder, const std::string& reference) {
    std::error_code missing;
    const bool is_path = std::filesystem::is_regular_file(reference, missing);
    return yaml_text(is_path ? std::filesystem::relative(reference, folder).string() : reference);
}

/// For the whole platform if `device` is empty.
std::string preset_text(const Calibration& calibration, const std::string& device,
                        const std::filesystem::path& folder) {
    const CalibrateOptions& options = calibration.options;
    const std::string source = std::filesystem::path(options.measured).filename();
    std::string text = fmt::format("twinbed: {}\ntitle: {}\n", format_version, yaml_text("Fitted to " + source));
    if (!calibration.sensitivity.warnings.empty())
        text += "description: " + yaml_text(join(calibration.sensitivity.warnings, " ")) + "\n";
    text += device.empty() ? "scenario: " + reference_from(folder, options.scenario)
                           : "extends: " + reference_from(folder, calibration.outline.presets.at(device));
    text += "\nfitted:\n";
    for (std::size_t index = 0; index < calibration.values.size(); ++index) {
        const Unknown& unknown = calibration.problem.unknowns[index];
        if (!device.empty() && device_of(unknown, calibration.outline) != device) continue;
        const std::string key = unknown.setting.name.substr(device.empty() ? 0 : device.size() + 1);
        text +=
            fmt::format("  {}: {}  # was {}\n", key.find_first_of("*?[") == std::string::npos ? key : yaml_text(key),
                        format_exactly(calibration.values[index], *unknown.setting.unit),
                        format_exactly(unknown.start, *unknown.setting.unit));
    }
    return text;
}

Json parameters_json(const Calibration& calibration) {
    Json all = Json::array();
    for (std::size_t index = 0; const Unknown& unknown : calibration.problem.unknowns) {
        all.push_back({{"name", unknown.setting.name},
                       {"unit", symbol(*unknown.setting.unit)},
                       {"before", json_number(unknown.start)},
                       {"fitted", json_number(calibration.values[index])},
                       {"ci95", json_number(calibration.sensitivity.margins[index])},
                       {"least", json_number(unknown.least)},
                       {"most", json_number(unknown.most)}});
        ++index;
    }
    return all;
}

Json observations_json(const Calibration& calibration) {
    Json all = Json::array();
    for (std::size_t index = 0; const Problem::Observation& observation : calibration.problem.observations) {
        const Problem::Case& one = calibration.problem.cases[observation.case_index];
        Json settings = Json::object();
        for (const Override& setting : one.settings) {
            const std::optional<Unit> unit = calibration.outline.setting(setting.key)->unit;
            const std::optional<double> number = unit ? number_in(setting.text) : std::nullopt;
            settings[setting.key] = {{"value", number ? json_number(number) : Json(setting.text)},
                                     {"unit", symbol(unit.value_or(Unit::ratio))}};
        }
        all.push_back({{"line", observation.line},
                       {"settings", settings},
                       {"metric", observation.measured.name},
                       {"unit", symbol(observation.measured.unit)},
                       {"held_out", one.held_out},
                       {"measured", json_number(observation.measured.value)},
                       {"before", json_number(calibration.before[index])},
                       {"after", json_number(calibration.after[index])}});
        ++index;
    }
    return all;
}

Json errors_json(const Calibration& calibration, bool held_out) {
    return {{"cases", std::ranges::count(calibration.problem.cases, held_out, &Problem::Case::held_out)},
            {"before", json_number(calibration.error(calibration.before, held_out))},
            {"after", json_number(calibration.error(calibration.after, held_out))}};
}

std::string summarise_calibration(const Json& json) {
    Table values({"", ">before", ">fitted", ">95% confidence"});
    for (const Json& parameter : json["parameters"]) {
        const Unit unit = unit_with_symbol(parameter["unit"]);
        values.add({parameter["name"], format_quantity(parameter["before"], unit, 5),
                    format_quantity(parameter["fitted"], unit, 5),
                    parameter["ci95"].is_null() ? "unknown" : "\u00b1 " + format_quantity(parameter["ci95"], unit, 2)});
    }
    Table errors({"", ">settings", ">before", ">after"});
    const auto share = [](const Json& error) {
        return error.is_null() ? "no result" : fmt::format("{:.2f}%", 100 * error.get<double>());
    };
    for (const auto& [key, title] : {std::pair{"fitted", "in the fit"}, {"held_out", "held out"}}) {
        const Json& error = json["error"][key];
        if (error["cases"] != 0)
            errors.add({title, dump(error["cases"]), share(error["before"]), share(error["after"])});
    }
    std::string text = styled(json["title"], Style::bold) + "\n";
    for (const std::string note : json["notes"]) text += wrap(note, 2);
    text += "\n" + values.text() + "\n" + styled("Error (root mean square)", Style::bold) + "\n" + errors.text();
    if (!json["warnings"].empty()) text += "\n" + styled("Warnings", Style::yellow) + "\n";
    for (const std::string warning : json["warnings"]) text += wrap(warning, 2);
    return text + fmt::format("\n{}\n  {}\n\n", styled("To use the fitted values", Style::bold),
                              json["command"].get<std::string>());
}

}  // namespace

std::optional<double> Calibration::error(const Problem::Predictions& twin, bool held_out) const {
    Vector errors;
    for (std::size_t index = 0; index < twin.size(); ++index) {
        const Problem::Observation& one = problem.observations[index];
        if (problem.cases[one.case_index].held_out != held_out) continue;
        if (!twin[index]) return std::nullopt;
        errors.push_back((*twin[index] - one.measured.value) /
                         (one.measured.value == 0 ? one.scale : one.measured.value));
    }
    if (errors.empty()) return std::nullopt;
    return std::sqrt(sum_of_squares(errors) / static_cast<double>(errors.size()));
}

Words calibration_files(const Problem& problem, const Outline& outline) {
    Words files{calibration_name, preset_name};
    for (const Unknown& unknown : problem.unknowns) {
        const std::string device = device_of(unknown, outline);
        if (!device.empty() && std::ranges::count(files, device_file(device)) == 0)
            files.push_back(device_file(device));
    }
    files.emplace_back(Report::file_name);
    return files;
}

void write_calibration(const Calibration& calibration, OutputFolder& folder, const Output& output) {
    const CalibrateOptions& options = calibration.options;
    write_file(folder.work() / preset_name, preset_text(calibration, "", folder.path()));
    for (const Unknown& unknown : calibration.problem.unknowns) {
        const std::string device = device_of(unknown, calibration.outline);
        if (!device.empty())
            write_file(folder.work() / device_file(device), preset_text(calibration, device, folder.path()));
    }
    // A start value that was given with --set would win over the preset.
    std::vector<Override> others = options.overrides;
    for (const Unknown& unknown : calibration.problem.unknowns)
        std::erase_if(others, [&](const Override& setting) { return setting.key == unknown.setting.name; });
    Words arguments = run_arguments(options.scenario, others);
    arguments.insert(arguments.end(), {"--preset", folder.path() / preset_name});

    const Json json{
        {"format", stored_format},
        {"scenario", options.scenario},
        {"title", fmt::format("{}, fitted to {}", options.scenario, options.measured)},
        {"parameters", parameters_json(calibration)},
        {"error", {{"fitted", errors_json(calibration, false)}, {"held_out", errors_json(calibration, true)}}},
        {"warnings", calibration.sensitivity.warnings},
        {"notes", calibration.problem.notes},
        {"runs", calibration.problem.runs},
        {"command", command_text("run", arguments)},
        {"measurements", observations_json(calibration)}};
    write_file(folder.work() / calibration_name, dump(json, 1) + "\n");
    Report report(folder.work(), "calibration", json["title"]);
    report.write(dump(json));
    report.close();
    folder.commit();
    const Words files = calibration_files(calibration.problem, calibration.outline);
    output.print(output.json
                     ? dump(json, 1) + "\n"
                     : summarise_calibration(json) + fmt::format("{} runs. Files in {}: {}\n", calibration.problem.runs,
                                                                 folder.path().string(), join(files, " ")));
}

}  // namespace twinbed::explore
