#include "tools/cli/arguments.h"

namespace twinbed {
namespace {

/// What sweep and calibrate have in common.
void add_many_runs(CLI::App& command, Arguments& arguments) {
    explore::Workers& workers = arguments.workers;
    add_set(command, arguments);
    command.add_option("--seed", arguments.seed, "The random seed")->type_name("N");
    command.add_option("-j,--jobs", workers.jobs, "Runs at once; by default one for each core")
        ->type_name("N")
        ->check(CLI::Range(1, 100'000).description(""));
    command.add_option("--dask", workers.dask, "Run on the Dask cluster with this scheduler, or scheduler file")
        ->type_name("ADDRESS");
    command.add_option("--timeout", workers.timeout, "Real time for each run, such as 30s or 10min; by default 1h")
        ->type_name("TIME");
    command.add_option("--memory", workers.memory, "Memory for each run; by default half of the computer's")
        ->type_name("SIZE");
    add_folder(command, arguments.run);
}

/// These options are put into the form that they have under a scenario's `sweep`.
void add_request(CLI::App& sweep, Node& request) {
    const auto add = [&](const std::string& option, const std::string& key, Node::Kind kind, const char* type,
                         const char* doc) {
        add_each(sweep, option, type, doc, [&request, option, key, kind, type](const std::string& text) {
            const Location where{option + " " + text};
            Node value = request.find(key) && kind != Node::Kind::text ? request[key] : Node(kind, where, text);
            if (kind == Node::Kind::list) value.append({Node::Kind::text, where, text});
            if (kind == Node::Kind::map) {
                const Override setting = split_setting(option, text, type);
                if (value.find(setting.key))
                    throw InputError(where, "this key is given twice; join its values by commas");
                value.put(setting.key, {Node::Kind::text, where, setting.text});
            }
            request.put(key, value);
        });
    };
    using Kind = Node::Kind;
    add("--vary", "vary", Kind::map, "KEY=VALUES",
        "A,B,C or FROM..TO:STEP; also :x2 for doubling, or :log10 for ten values");
    add("--samples", "samples", Kind::text, "N", "Draw this many points at random; ranges then need no step");
    add("--repeat", "repeat", Kind::text, "N", "Run each point with this many seeds, for confidence intervals");
    add("--minimize", "minimize", Kind::list, "EXPRESSION", "An objective, such as rtt.mean or 'queues * lanes'");
    add("--maximize", "maximize", Kind::list, "EXPRESSION", "An objective; several give a Pareto front");
    add("--require", "require", Kind::list, "CONDITION", "A constraint, such as 'frames.dropped == 0'");
    add("--search", "search", Kind::map, "KEY=FROM..TO", "Find the last value at which --while holds");
    add("--while", "while", Kind::list, "CONDITION", "What the search asks, besides that the run passes");
    add("--column", "columns", Kind::list, "EXPRESSION", "Add a counter, or a formula, to the table");
}

void add_reading(CLI::App& command, explore::Reading& reading) {
    add_repeatable(command, "--column", reading.columns, "TITLE=NAME",
                   "Say which metric or setting a column of the measurements is");
    command.add_option("--decimal", reading.decimal, "Their decimal mark, where the file leaves it open")
        ->check(CLI::IsMember({"comma", "point"}));
}

void add_sweep(CLI::App& app, Arguments& arguments) {
    explore::SweepOptions& options = arguments.sweep;
    CLI::App& sweep = *app.add_subcommand("sweep", "Run a scenario at many points, into a table and a report");
    sweep.add_option("SCENARIO", options.scenario, "A shipped name or a path; or the folder of a sweep, to resume it");
    add_request(sweep, options.request);
    add_many_runs(sweep, arguments);
    sweep.add_flag("--resume", options.resume, "Go on with the sweep in that folder, perhaps with other goals");
    sweep.add_flag("--retry", options.retry, "In resuming, repeat the runs that ended without a result");
    sweep.add_flag("--exact", options.exact, "Take no shortcuts");

    sweep
        .add_flag_callback(
            "--wave,--pcap,--timeline",
            [] {
                throw InputError(
                    "a sweep records nothing; add this option to the command of a row, which sweep.csv has");
            })
        ->group("");

    CLI::App& point = *app.add_subcommand("cluster-run")->group("");
    point.add_option("JOB", arguments.name)->required();
    point.add_option("--child-of", arguments.parent);
}

void add_calibrate(CLI::App& app, Arguments& arguments) {
    explore::CalibrateOptions& options = arguments.calibrate;
    CLI::App& calibrate = *app.add_subcommand("calibrate", "Fit parameters to your measurements, and write a preset");
    calibrate.add_option("SCENARIO", options.scenario, "The experiment that was measured")->required();
    calibrate.add_option("--measured", options.measured, "A CSV file, with a column for each setting and each metric")
        ->type_name("FILE")
        ->required();
    calibrate.add_option("--fit", options.fit, "Variables or parameters, each perhaps with a range")
        ->type_name("KEY[=FROM..TO]")
        ->delimiter(',')
        ->required();
    calibrate
        .add_option("--holdout", options.holdout, "The share of the settings that only checks the fit; by default 20%")
        ->type_name("SHARE");
    add_reading(calibrate, options.reading);
    add_many_runs(calibrate, arguments);
}

void add_compare(CLI::App& app, Arguments& arguments) {
    explore::CompareOptions& options = arguments.compare;
    CLI::App& compare = *app.add_subcommand("compare", "Show how two results differ, or a result and measurements");
    compare
        .add_option("A", options.first, "The folder of a run or a sweep, a result.json, or a CSV file of measurements")
        ->required();
    compare.add_option("B", options.second, "Another")->required();
    add_repeatable(compare, "--tolerance", options.tolerances, "[GLOB=]AMOUNT",
                   "Such as 2% or rtt.mean=5ns; by default 0, and with measurements 5%");
    add_repeatable(compare, "--only", options.only, "GLOB", "Compare only these figures");
    add_repeatable(compare, "--ignore", options.ignore, "GLOB", "Leave these figures out");
    add_reading(compare, options.reading);
    add_folder(compare, arguments.run);
    compare.add_flag("--no-report", options.no_report, "Write no files")->excludes("--out");
}

}  // namespace

void add_explore_commands(CLI::App& app, Arguments& arguments) {
    add_sweep(app, arguments);
    add_calibrate(app, arguments);
    add_compare(app, arguments);
}

int explore_command(const std::string& command, Arguments& arguments) {
    const RunOptions& run = arguments.run;
    const explore::Output output{run.out, run.overwrite, run.json, print};
    arguments.sweep.overrides = arguments.calibrate.overrides = run.overrides;
    if (command == "sweep") return exit_status_for(explore::sweep(arguments.sweep, arguments.workers, output));
    if (command == "compare") return exit_status_for(explore::compare(arguments.compare, output));
    if (command == "calibrate")
        return exit_status_for(explore::calibrate(arguments.calibrate, arguments.workers, output));
    print(explore::run_for_cluster(arguments.name));
    return exit_status::passed;
}

}  // namespace twinbed
