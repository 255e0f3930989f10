#include <fmt/core.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/output/csv.h"
#include "tb/output/html.h"
#include "tb/output/json.h"
#include "tb/output/progress.h"
#include "tb/output/summary.h"
#include "tb/scenario/testbench.h"
#include "tools/cli/commands.h"

namespace twinbed {
namespace {

/// An earlier run's waveform would pass for this run's.
void remove_earlier_result(const std::filesystem::path& folder) {
    for (const std::filesystem::path name : read_file_names(folder / "result.json")) {
        std::error_code already_gone;
        if (name == name.filename()) std::filesystem::remove(folder / name, already_gone);
    }
}

/// A result that names files which are missing must not say that the run passed.
void write_data_files(Recorder& recorder, Result& result, const std::filesystem::path& folder) {
    try {
        for (const Result::Series& series : result.series) write_csv(series, folder);
        recorder.close(result.simulated_time);
    } catch (const OutputError& error) {
        result.findings.push_back({"output-failed", "sim", result.simulated_time, 1, error.what()});
        if (result.status == Status::passed) result.status = Status::failed;
    }
}

/// The report only shows the result again, so a run that has no room for it still stands.
void try_to_write_report(const Result& result, const std::string& json, const std::filesystem::path& folder) {
    try {
        write_run_report(result, json, folder);
    } catch (const OutputError& error) {
        fmt::print(stderr, "twinbed: {}\n", error.what());
    }
}

std::string list_files(const std::filesystem::path& folder, const std::vector<std::string>& files) {
    std::vector<std::string> written;
    std::ranges::copy_if(files, std::back_inserter(written),
                         [&](const std::string& file) { return std::filesystem::exists(folder / file); });
    std::string text = fmt::format("Files in {}: {}\n", folder.string(), join(written, " "));
    if (std::ranges::count(written, "wave.gtkw") == 0) return text;
    return text + fmt::format("Open the waveform with: gtkwave '{}' '{}'\n",
                              replace_all((folder / "wave.vcd").string(), "'", "'\\''"),
                              replace_all((folder / "wave.gtkw").string(), "'", "'\\''"));
}

struct Outcome {
    int exit_status;
    std::string json;
};

Outcome run_scenario(Scenario scenario, const RunOptions& options, const bridge::Tape::Options& tape) {
    const std::string name = scenario.name;
    Testbench testbench(std::move(scenario), {Lab::Purpose::run, options.exact, options.debug_port, tape});
    Recorder recorder(testbench.platform(), options.record);
    std::vector<std::string> files{"result.json"};
    for (const auto& more : {testbench.outputs(), recorder.files()})
        files.insert(files.end(), more.begin(), more.end());

    // A step may save a file of that name.
    const bool reports = !options.no_report && std::ranges::count(files, Report::file_name) == 0;
    if (reports) files.insert(files.begin() + 1, Report::file_name);

    catch_interrupts();
    const std::filesystem::path folder = make_output_folder(options.out, name, files, options.overwrite);
    if (options.overwrite) remove_earlier_result(folder);
    recorder.open(folder, name);
    Progress progress;
    Result result = testbench.run(folder, [&](Time now, double done) { progress.update(now, done); });
    progress.clear();

    write_data_files(recorder, result, folder);
    result.files = files;
    const std::string json = to_json(result);
    write_file(folder / "result.json", json);
    if (reports) try_to_write_report(result, json, folder);
    print(options.json ? json : summarise(result) + list_files(folder, files));
    return {exit_status_for(result.status), json};
}

/// The step `serve`, with errors that name the options.
Node serving_steps(const ServeOptions& options) {
    Node step;
    Node& settings = step.put("serve", Node(Node::Kind::map, {}));
    const auto add = [&](const std::string& key, const std::string& text) {
        const std::string option = fmt::format("--{} {}", replace_all(key, "_", "-"), text);
        if (!text.empty()) settings.put(key, Node(Node::Kind::text, {option}, text));
    };
    add("listen", options.listen);
    add("time", options.time);
    add("settle", options.settle);
    add("token_file", options.token_file);
    Node steps(Node::Kind::list, {});
    steps.append(step);
    return steps;
}

}  // namespace

int run_command(const RunOptions& options) {
    return run_scenario(load_scenario(options.scenario, options.overrides), options, {options.record_bridges})
        .exit_status;
}

int serve_command(const RunOptions& options, const ServeOptions& serve) {
    // Of a scenario it takes the platform as that sets it up, and the faults.
    const Node name = argument(options.scenario);
    Scenario scenario = kind_of(name) == FileKind::scenario ? load_scenario(options.scenario, options.overrides)
                                                            : load_bare_platform(name, options.overrides);
    scenario.steps = serving_steps(serve);
    scenario.expect = {};
    scenario.published.clear();
    return run_scenario(std::move(scenario), options, {options.record_bridges}).exit_status;
}

int replay_command(const RunOptions& options) {
    const std::filesystem::path given = options.scenario;
    const std::filesystem::path folder = std::filesystem::is_regular_file(given) ? given.parent_path() : given;
    const std::filesystem::path earlier = folder / "result.json";
    if (!std::filesystem::exists(earlier))
        throw InputError({options.scenario},
                         "there is no result.json here; name the output folder of a run with --record");
    if (std::error_code missing; std::filesystem::equivalent(folder.empty() ? "." : folder, options.out, missing))
        throw InputError({"--out " + options.out}, "the replay would replace its own recording; choose another folder");
    Scenario scenario = load_scenario(earlier.string());
    scenario.name = read_scenario_name(earlier);
    const Outcome outcome = run_scenario(std::move(scenario), options, {false, folder / bridge::Tape::file_name});
    if (interrupt_requested()) return exit_status::interrupted;
    const std::vector<std::string> keys = list_differences(earlier, outcome.json);
    fmt::print(stderr, "{}\n",
               keys.empty() ? "The replay is the same as the recorded run, bit for bit."
                            : "The replay differs from the recorded run in: " + join(keys, ", "));
    return keys.empty() ? exit_status::passed : exit_status::failed;
}

}  // namespace twinbed
