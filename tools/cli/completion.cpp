#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/os/whole_file.h"
#include "tools/cli/arguments.h"

namespace twinbed {
namespace {

using Offers = std::vector<std::string>;

Offers offered_options(const CLI::App& command) {
    Offers names;
    for (const CLI::Option* option : command.get_options()) {
        if (option->nonpositional() && !option->get_group().empty()) names.push_back(option->get_name());
    }
    return names;
}

/// The variables of the first word that is a scenario, as "NAME=".
Offers offered_variables(const std::vector<std::string>& words) {
    for (const std::string& word : words) {
        try {
            Offers names;
            const Scenario scenario = load_scenario(word, {});
            for (const Node& variable : scenario.variables.map()) names.push_back(variable.key + "=");
            return names;
        } catch (const InputError&) {
            continue;
        }
    }
    return {};
}

/// A shell offers files only if nothing else fits, so those that might be meant go beside the shipped names.
Offers offered_names(const std::string& command) {
    if (command == "completion") return {"bash", "zsh", "fish"};
    if (command == "new") return all_file_names();
    Offers names;
    if (command == "describe") names = all_names();
    if (command == "check") names = all_file_names();
    if (command == "serve") names = shipped_names(FileKind::platform);
    if (command == "run" || command == "sweep" || command == "calibrate" || command == "validate")
        names = shipped_names(FileKind::scenario);
    if (names.empty()) return names;
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator(".", unreadable)) {
        if (entry.path().extension() == ".yaml") names.push_back(entry.path().filename());
    }
    return names;
}

Offers offers_for(const CLI::App& app, const std::vector<std::string>& before, const std::string& typed) {
    const CLI::App* command = &app;
    Offers commands;
    for (const CLI::App* one : app.get_subcommands({})) {
        if (!one->get_group().empty()) commands.push_back(one->get_name());
    }
    if (const auto named = std::ranges::find_first_of(before, commands); named != before.end())
        command = app.get_subcommand(*named);
    const std::string previous = before.empty() ? "" : before.back();
    if (previous == "--set" || previous == "--vary" || previous == "--fit") return offered_variables(before);
    const CLI::Option* option = previous.starts_with('-') ? command->get_option_no_throw(previous) : nullptr;
    if (option && option->get_expected_min() > 0) return {};
    if (typed.starts_with('-')) return offered_options(*command);
    return command == &app ? commands : offered_names(command->get_name());
}

}  // namespace

int complete_command(const CLI::App& app, std::vector<std::string> words) {
    if (words.empty()) words.emplace_back();
    const std::string typed = words.back();
    words.pop_back();
    std::string text;
    for (const std::string& offer : offers_for(app, words, typed)) {
        if (offer.starts_with(typed)) text += offer + "\n";
    }
    print(text);
    return exit_status::passed;
}

int completion_command(const std::string& shell) {
    print(read_whole_file(data_folder() / "tools/cli/completion" / ("twinbed." + shell)).value_or(""));
    return exit_status::passed;
}

}  // namespace twinbed
