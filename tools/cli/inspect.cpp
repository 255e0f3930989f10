#include <fmt/core.h>

#include "models/core/model.h"
#include "models/core/text.h"
#include "models/gpu/kernel.h"
#include "platforms/library.h"
#include "platforms/yaml.h"
#include "tb/explore/commands.h"
#include "tb/scenario/describe.h"
#include "tb/scenario/testbench.h"
#include "tools/cli/commands.h"

namespace twinbed {
namespace {

/// A platform, a design or a preset is checked inside a scenario that does nothing.
Scenario load_any(FileKind kind, const std::string& name, const std::vector<Override>& overrides) {
    if (kind == FileKind::scenario) return load_scenario(name, overrides);
    if (kind == FileKind::preset) return load_bare_preset(argument(name), overrides);
    return kind == FileKind::platform ? load_bare_platform(argument(name), overrides)
                                      : load_bare_design(argument(name), overrides);
}

std::string list_files(FileKind kind) {
    Table table({"", ""});
    for (const std::string& name : shipped_names(kind)) {
        const Node document = load_document(kind, argument(shipped_path(kind, name).string()));
        table.add({name, document.find("title") ? document["title"].text() : ""});
    }
    return table.text();
}

std::string list_studies() {
    Table table({"", ""});
    for (const std::string& name : shipped_names(FileKind::scenario)) {
        const Node document = read_yaml(shipped_path(FileKind::scenario, name));
        if (const Node* title = document["sweep"].find("title")) table.add({name, title->text()});
    }
    return table.text();
}

template <class Entries>
void add_entries(Table& table, const Entries& entries) {
    for (const auto& [name, entry] : entries) table.add({name, entry.doc});
}

}  // namespace

std::vector<std::string> all_file_names() {
    std::vector<std::string> names;
    for (const FileKind kind : file_kinds) std::ranges::copy(shipped_names(kind), std::back_inserter(names));
    return names;
}

std::vector<std::string> all_names() {
    std::vector<std::string> names = all_file_names();
    for (const auto& more : {Models::names(), Workloads::names(), gpu::Kernels::names()})
        names.insert(names.end(), more.begin(), more.end());
    return names;
}

int check_command(const std::string& file, const std::vector<Override>& overrides, bool outline) {
    if (outline) {
        print(explore::outline_json(Testbench(load_scenario(file, overrides), {Lab::Purpose::check})));
        return exit_status::passed;
    }
    const std::optional<FileKind> kind = kind_of(argument(file));
    if (!kind)
        throw InputError(
            fmt::format("'{}' is neither a file nor a shipped name; {}", file, suggest(file, all_file_names())));
    const Testbench testbench(load_any(*kind, file, overrides), {Lab::Purpose::check});
    if (kind == FileKind::scenario) explore::check_sweep(file, overrides);
    const std::string parts = fmt::format(", with {} components", testbench.platform().models().size());
    print(fmt::format("{} is a valid {}{}\n", file, noun(*kind), kind == FileKind::preset ? "" : parts));
    return exit_status::passed;
}

int list_command() {
    Table models({"", ""});
    add_entries(models, Models::entries());
    Table kernels({"", ""});
    add_entries(kernels, gpu::Kernels::entries());
    Table workloads({"", ""});
    add_entries(workloads, Workloads::entries());
    for (const auto& [name, doc] : built_in_steps()) workloads.add({name, doc});
    const auto section = [](const char* title, const std::string& body) {
        return styled(title, Style::bold) + "\n" + body + "\n";
    };
    print(section("Scenarios", list_files(FileKind::scenario)) +
          section("Studies, for 'twinbed sweep NAME'", list_studies()) +
          section("Platforms", list_files(FileKind::platform)) + section("Designs", list_files(FileKind::design)) +
          section("Presets", list_files(FileKind::preset)) + section("Models", models.text()) +
          section("GPU kernels, for gpu.launch", kernels.text()) +
          section("Workloads and other steps", workloads.text()) +
          "'twinbed describe NAME' shows the parameters of each.\n");
    return exit_status::passed;
}

int describe_command(const std::string& name, const std::vector<Override>& overrides) {
    if (Models::find(name)) {
        print(describe_model(name).text());
    } else if (Workloads::find(name) || built_in_steps().contains(name)) {
        print(describe_step(name).text());
    } else if (gpu::Kernels::find(name)) {
        print(describe_kernel(name).text());
    } else if (name == "sim") {
        print(describe_run_settings().text());
    } else if (const std::optional<FileKind> kind = kind_of(argument(name))) {
        const Testbench testbench(load_any(*kind, name, overrides), {Lab::Purpose::describe});
        print((kind == FileKind::preset ? describe_preset(testbench) : describe_testbench(testbench)).text());
    } else {
        throw InputError(fmt::format("there is nothing called '{}'; {}", name, suggest(name, all_names())));
    }
    return exit_status::passed;
}

int reference_command() {
    std::string text =
        "# Reference\n\n`twinbed reference` generates this page from the declarations, and `twinbed describe NAME` "
        "shows one "
        "section of it.\nA *live* parameter can be changed by a fault or a `set` step. "
        "[assumptions.md](reference/assumptions.md) "
        "explains "
        "the origins.\n";
    for (const std::string& name : Models::names()) text += describe_model(name).markdown();
    for (const std::string& name : Workloads::names()) text += describe_step(name).markdown();
    for (const std::string& name : gpu::Kernels::names()) text += describe_kernel(name).markdown();
    print(text + describe_run_settings().markdown());
    return exit_status::passed;
}

}  // namespace twinbed
