#include <fmt/core.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/output/csv.h"
#include "tb/output/html.h"
#include "tb/output/json.h"
#include "tb/output/progress.h"
#include "tb/output/summary.h"
#include "tb/scenario/child_runs.h"
#include "tb/scenario/testbench.h"
#include "tools/cli/commands.h"

namespace twinbed {
namespace {

bool has_lost_output(const Result& result) {
    return std::ranges::any_of(result.findings, [](const Result::Finding& finding) {
        return finding.code == "output-failed" || finding.code == "save-failed";
    });
}

/// A result that lacks files must not say that the run passed.
void write_data_files(Recorder& recorder, Result& result, const std::filesystem::path& folder) {
    std::vector<std::string> failures = recorder.close(result.simulated_time);
    for (const Result::Series& series : result.series) try_to_write(failures, [&] { write_csv(series, folder); });
    for (const std::string& failure : failures)
        result.findings.push_back({"output-failed", "sim", result.simulated_time, 1, failure});
    if (!failures.empty() && result.status == Status::passed) result.status = Status::failed;
}

/// The report only shows the result again, so a run that has no room for it still stands.
void try_to_write_report(const Result& result, const std::string& json, const std::filesystem::path& folder) {
    try {
        write_run_report(result, json, folder);
    } catch (const OutputError& error) {
        say(fmt::format("twinbed: {}\n", error.what()));
    }
}

/// A run that lacks files, or was cut short, does not replace an earlier one. Returns where its files are.
std::filesystem::path settle(OutputFolder& folder, bool is_whole) {
    if (!folder.replaces()) return folder.path();
    if (is_whole) {
        folder.commit(read_file_names(folder.path() / "result.json"));
    } else {
        folder.keep();
        say(fmt::format("The earlier files in {} are kept, because this run is not whole.\n", folder.path().string()));
    }
    return folder.work();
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
    OutputFolder folder(options.out, name, files, options.overwrite);
    recorder.open(folder.work(), name);
    Progress progress;
    Result result = testbench.run(folder, [&](Time now, double done) { progress.update(now, done); });
    progress.clear();

    write_data_files(recorder, result, folder.work());
    std::ranges::copy_if(files, std::back_inserter(result.files), [&](const std::string& file) {
        return file == "result.json" || file == Report::file_name || std::filesystem::exists(folder.work() / file);
    });
    const std::string json = to_json(result);
    const auto show = [&](const std::string& ending) { print(options.json ? json : summarise(result) + ending); };
    try {
        write_file(folder.work() / "result.json", json);
    } catch (const OutputError&) {
        show("");  // which is all that is left of the run
        throw;
    }
    if (reports) try_to_write_report(result, json, folder.work());
    const bool is_cut_short = result.status == Status::interrupted && !testbench.serves();
    show(list_files(settle(folder, !is_cut_short && !has_lost_output(result)), files));
    const bool tells_parent = options.is_child && has_lost_output(result);
    return {tells_parent ? ChildRun::no_room : exit_status_for(result.status), json};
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

int run_command(const RunOptions& options) try {
    return run_scenario(load_scenario(options.scenario, options.overrides), options, {options.record_bridges})
        .exit_status;
} catch (const OutputError& error) {
    if (!options.is_child) throw;
    say(error.what());
    return ChildRun::no_room;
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
    say(keys.empty() ? "The replay is the same as the recorded run, bit for bit.\n"
                     : "The replay differs from the recorded run in: " + join(keys, ", ") + "\n");
    return keys.empty() ? exit_status::passed : exit_status::failed;
}

}  // namespace twinbed
