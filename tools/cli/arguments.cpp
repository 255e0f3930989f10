#include "tools/cli/arguments.h"

#include "models/core/text.h"
#include "tb/scenario/plugins.h"

namespace twinbed {

std::vector<Override> Arguments::overrides() const {
    std::vector<Override> all;
    all.reserve(presets.size() + settings.size() + 1);
    for (const std::string& preset : presets) all.push_back({platform_preset_key, preset});
    for (const std::string& setting : settings)
        all.push_back(split_setting("--set", setting, "KEY=VALUE, such as packets=1000"));
    if (!seed.empty()) all.push_back({"sim.seed", seed});
    return all;
}

Override split_setting(const std::string& option, const std::string& setting, const std::string& form) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos || trim(setting.substr(0, equals)).empty())
        throw InputError({option + " " + setting}, "write " + form);
    return {std::string(trim(setting.substr(0, equals))), std::string(trim(setting.substr(equals + 1)))};
}

void add_each(CLI::App& command, const std::string& name, const char* type, const char* doc,
              const std::function<void(std::string)>& take) {
    // Taken as they are: CLI11 would split a list in brackets.
    command.add_option(name)
        ->description(doc)
        ->type_name(type)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each(take);
}

void add_repeatable(CLI::App& command, const char* name, std::vector<std::string>& values, const char* type,
                    const char* doc) {
    add_each(command, name, type, doc, [&values](const std::string& value) { values.push_back(value); });
}

void add_set(CLI::App& command, Arguments& arguments) {
    add_repeatable(command, "--set", arguments.settings, "KEY=VALUE",
                   "Set a variable (packets=1000) or a parameter (link.length=30m)");
    add_repeatable(command, "--preset", arguments.presets, "FILE", "Take the values that 'calibrate' has fitted");
}

void add_plugin_option(CLI::App& command) {
    add_each(command, "--plugin", "FILE", "Load a library with your own models or workloads", load_plugin);
}

void add_folder(CLI::App& command, RunOptions& options) {
    command.add_option("--out", options.out, "Where files go; by default a new folder under out/")->type_name("DIR");
    command.add_flag("--overwrite", options.overwrite, "Replace an earlier result in that folder");
    command.add_flag("--json", options.json, "Print the result as JSON, and nothing else");
}

}  // namespace twinbed
