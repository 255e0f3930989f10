#include <fmt/core.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "tb/output/csv.h"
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

}  // namespace

int run_command(const RunOptions& options) {
    Scenario scenario = load_scenario(options.scenario, options.overrides);
    Testbench testbench(std::move(scenario), {Lab::Purpose::run, options.exact, options.debug_port});
    Recorder recorder(testbench.platform(), options.record);
    std::vector<std::string> files{"result.json"};
    for (const auto& more : {testbench.outputs(), recorder.files()})
        files.insert(files.end(), more.begin(), more.end());

    catch_interrupts();
    const std::filesystem::path folder = make_output_folder(options.out, options.scenario, files, options.overwrite);
    if (options.overwrite) remove_earlier_result(folder);
    recorder.open(folder, options.scenario);
    Progress progress;
    Result result = testbench.run(folder, [&](Time now, double done) { progress.update(now, done); });
    progress.clear();

    write_data_files(recorder, result, folder);
    result.files = files;
    const std::string json = to_json(result);
    write_file(folder / "result.json", json);
    print(options.json ? json : summarise(result) + list_files(folder, files));
    if (result.status == Status::interrupted) return exit_status::interrupted;
    return result.status == Status::passed ? exit_status::passed : exit_status::failed;
}

}  // namespace twinbed
