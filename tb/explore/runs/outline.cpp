#include "tb/explore/runs/outline.h"

#include <sstream>

#include <fmt/core.h>
#include <sys/mman.h>

#include "models/core/text.h"
#include "platforms/inputs.h"
#include "tb/explore/commands.h"
#include "tb/explore/values.h"
#include "tb/os/descriptor.h"
#include "tb/os/process.h"
#include "tb/os/whole_file.h"
#include "tb/scenario/collect.h"
#include "tb/scenario/plugins.h"
#include "tb/scenario/testbench.h"

namespace twinbed::explore {
namespace {

template <class... Types>
bool has_type(const Parameter& parameter) {
    return ((dynamic_cast<const Param<Types>*>(&parameter) != nullptr) || ...);
}

/// Narrows what is known of a setting by one parameter that takes its value.
void add_type(Outline::Setting& setting, const Parameter& parameter) {
    if (has_type<std::string, bool>(parameter)) return;
    setting.whole = !has_type<double, Time, Frequency, BitRate, ByteRate, Rate, Length>(parameter);
    const Unit plain = has_type<Cycles>(parameter) ? Unit::cycles : Unit::ratio;
    setting.unit = measure_in(parameter.text()).value_or(Measure{}).unit.value_or(plain);
    setting.least = std::max(setting.least, parameter.allowed().least);
    setting.most = std::min(setting.most, parameter.allowed().most);
    setting.power_of_two |= parameter.allowed().power_of_two;
}

Json setting_json(const Outline::Setting& setting) {
    Json json{{"name", setting.name}, {"value", setting.value}, {"variable", setting.is_variable}};
    if (!setting.unit) return json;
    json.update({{"unit", symbol(*setting.unit)},
                 {"whole", setting.whole},
                 {"power_of_two", setting.power_of_two},
                 {"least", json_number(setting.least)},
                 {"most", json_number(setting.most)}});
    return json;
}

Outline::Setting read_setting(const Json& json) {
    Outline::Setting setting{json.at("name"), json.at("value"), json.at("variable"), {}};
    if (!json.contains("unit")) return setting;
    setting.unit = unit_with_symbol(json["unit"]);
    setting.whole = json["whole"];
    setting.power_of_two = json["power_of_two"];
    if (json["least"].is_number()) setting.least = json["least"];
    if (json["most"].is_number()) setting.most = json["most"];
    return setting;
}

Json settings_json(const Testbench& testbench) {
    const Scenario& scenario = testbench.scenario();
    const std::vector<Parameter*> parameters = testbench.parameters();
    Json all = Json::array();
    for (const Node& variable : scenario.variables.map()) {
        if (variable.kind() != Node::Kind::text || std::ranges::count(scenario.idle_variables, variable.key) > 0)
            continue;
        Outline::Setting setting{variable.key, variable.text(), true, {}};
        // A value keeps the place where it was written, wherever a variable takes it.
        for (const Parameter* parameter : parameters) {
            if (parameter->set_at() && *parameter->set_at() == variable.where) add_type(setting, *parameter);
        }
        all.push_back(setting_json(setting));
    }
    for (const Parameter* parameter : parameters) {
        if (parameter->path().find('.') == std::string::npos) continue;  // a step's, which --set does not reach
        Outline::Setting setting{parameter->path(), parameter->text(), false, {}};
        add_type(setting, *parameter);
        all.push_back(setting_json(setting));
    }
    return all;
}

/// Secrets stay where they are.
Words input_files(const Testbench& testbench) {
    const std::vector<Parameter*> parameters = testbench.parameters();
    Words files;
    for (const std::filesystem::path& path : located_inputs()) {
        std::error_code missing;
        const auto is_token = [&](const Parameter* parameter) {
            return parameter->name() == "token_file" && std::filesystem::equivalent(path, parameter->text(), missing);
        };
        const auto is_guest_folder = [&](const Parameter* parameter) {
            return parameter->name() == "folder" && std::filesystem::equivalent(path, parameter->text(), missing);
        };
        const bool is_input = std::filesystem::is_regular_file(path, missing)
                                  ? std::ranges::none_of(parameters, is_token)
                                  : std::ranges::any_of(parameters, is_guest_folder);
        if (is_input) files.push_back(path);
    }
    return files;
}

Json ask_for_outline(const Words& arguments) {
    // In memory, where a full disk cannot cut them short.
    const Descriptor output(memfd_create("outline", MFD_CLOEXEC));
    const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
    if (!output || !errors) throw std::system_error(errno, std::generic_category(), "cannot check the scenario");
    const auto path_of = [](const Descriptor& file) { return fmt::format("/proc/self/fd/{}", *file); };
    Words words{"/proc/self/exe", "check", "--outline"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    if (words.back() == "--exact") words.pop_back();  // which only a run takes
    const int status =
        exit_status_of(start_process({.words = words, .files = {{*output, STDOUT_FILENO}, {*errors, STDERR_FILENO}}}));
    if (status == 0) return read_stored(path_of(output));
    const std::string complaint = complaint_in(read_whole_file(path_of(errors)).value_or(""));
    throw InputError(complaint.empty() ? fmt::format("checking the scenario ended with status {}", status) : complaint);
}

}  // namespace

std::string outline_json(const Testbench& testbench) {
    Json json{{"format", stored_format},  {"title", testbench.scenario().title}, {"settings", settings_json(testbench)},
              {"metrics", Json::array()}, {"counters", Json::array()},           {"files", input_files(testbench)},
              {"presets", Json::object()}};
    for (const Metric* metric : testbench.metrics()) {
        json["metrics"].push_back({{"name", metric->name()},
                                   {"unit", symbol(metric->unit())},
                                   {"doc", metric->doc()},
                                   {"detail", metric->is_detail || metric->part_of != nullptr}});
    }
    for (const auto& [name, count] : collect_numbers(testbench.platform())) json["counters"].push_back(name);
    for (const Node& preset : testbench.scenario().presets.map()) {
        if (preset.kind() != Node::Kind::text) continue;
        const bool is_own = std::filesystem::is_regular_file(preset.path());
        json["presets"][preset.key] = is_own ? preset.path().string() : preset.text();
    }
    return dump(keeping_bytes(json), 1) + "\n";
}

Outline::Outline(Words arguments) : arguments(std::move(arguments)) {
    const Json json = with_kept_bytes(ask_for_outline(this->arguments));
    title = json.at("title");
    for (const Json& entry : json.at("settings")) settings.push_back(read_setting(entry));
    for (const Json& entry : json.at("metrics")) {
        if (metric(entry.at("name"))) continue;  // a later step replaces it
        metrics.push_back({entry.at("name"), unit_with_symbol(entry.at("unit")), entry.at("doc"), entry.at("detail")});
    }
    counters = json.at("counters");
    files = json.at("files");
    for (const auto& [component, preset] : json.at("presets").items()) presets[component] = preset;
}

const Outline::Setting* Outline::setting(const std::string& name) const {
    const auto found = std::ranges::find_if(settings, [&](const Setting& one) { return glob_matches(name, one.name); });
    return found == settings.end() ? nullptr : &*found;
}

const Outline::Measured* Outline::metric(const std::string& name) const {
    const auto found = std::ranges::find(metrics, name, &Measured::name);
    return found == metrics.end() ? nullptr : &*found;
}

std::string Outline::fingerprint() const {
    std::string all = "twinbed " TWINBED_RELEASE "\n";
    // Other values may be paths.
    for (const Setting& one : settings) all += one.name + "=" + (one.unit ? one.value : "") + "\n";
    for (const Measured& one : metrics) all += one.name + "\n";
    return digest(std::istringstream(all));
}

Words run_arguments(const std::string& scenario, const std::vector<Override>& settings) {
    Words words{scenario.starts_with('-') ? "./" + scenario : scenario};
    for (const std::string& plugin : loaded_plugins()) words.insert(words.end(), {"--plugin", plugin});
    for (const Override& setting : settings) words.insert(words.end(), {"--set", setting.key + "=" + setting.text});
    return words;
}

std::string complaint_in(const std::string& errors) {
    constexpr std::string_view name = "twinbed: ";
    const std::size_t at = errors.starts_with(name) ? 0 : errors.find("\n" + std::string(name));
    return std::string(trim(at == std::string::npos ? errors : errors.substr(errors.find(name, at) + name.size())));
}

}  // namespace twinbed::explore
