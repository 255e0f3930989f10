#include <csignal>

#include <fcntl.h>
#include <sysc/kernel/sc_externs.h>
#include <unistd.h>

#include "models/core/text.h"
#include "tb/os/process.h"
#include "tb/output/failure.h"
#include "tb/scenario/plugins.h"
#include "tools/cli/arguments.h"

namespace twinbed {
namespace {

int loopback_port(const std::string& text) {
    constexpr int usual = 1234;
    if (text.empty()) return usual;
    const std::size_t colon = text.rfind(':');
    const std::string host = colon == std::string::npos ? "" : text.substr(0, colon);
    const std::string port = text.substr(colon + 1);
    const bool is_number =
        !port.empty() && port.size() <= 5 && port.find_first_not_of("0123456789") == std::string::npos;
    if (!is_number || std::stoi(port) > UINT16_MAX || !(host.empty() || host == "127.0.0.1" || host == "localhost"))
        throw InputError({"--gdb " + text}, "write a port, such as 1234; it listens only on loopback");
    return std::stoi(port);
}

void add_outputs(CLI::App& command, RunOptions& options) {
    add_folder(command, options);
    command.add_flag("--no-report", options.no_report, "Do not write report.html");
    command.add_flag("--wave", options.record.wave, "Write wave.vcd and wave.gtkw");
    command.add_flag("--pcap", options.record.pcap, "Write a pcap file per link");
    command.add_flag("--timeline", options.record.timeline, "Write timeline.json for Perfetto");
    add_repeatable(command, "--signals", options.record.signals, "GLOB", "Record only these signals or links");
    command.add_option("--window", options.record.window, "Record only this time, such as 1ms..1.1ms")
        ->type_name("FROM..TO");
    command.add_flag("--exact", options.exact, "Take no shortcuts; slower, with the same results");
}

void add_run_options(CLI::App& command, Arguments& arguments) {
    add_set(command, arguments);
    command.add_option("--seed", arguments.seed, "The random seed")->type_name("N");
    add_outputs(command, arguments.run);
    command.add_flag("--record", arguments.run.record_bridges, "Record what crosses the bridges, for 'twinbed replay'");
}

void add_serve(CLI::App& app, Arguments& arguments) {
    ServeOptions& options = arguments.serve;
    CLI::App& serve = *app.add_subcommand("serve", "Let other programs drive a platform, by the control protocol");
    serve.add_option("PLATFORM", arguments.run.scenario, "A shipped name or a path; of a scenario, its platform")
        ->required();
    serve.add_option("--listen", options.listen, "By default 127.0.0.1:7420; port 0 takes any that is free")
        ->type_name("HOST:PORT");
    serve.add_option("--time", options.time, "lockstep or paced; by default paced only beside a data bridge")
        ->type_name("POLICY");
    serve.add_option("--settle", options.settle, "Finish work that is due this soon without being asked")
        ->type_name("TIME");
    serve.add_option("--token-file", options.token_file, "The secret that clients must give; needed beyond loopback")
        ->type_name("FILE");
    add_run_options(serve, arguments);
}

void add_opencl(CLI::App& app, Arguments& arguments) {
    CLI::App& opencl = *app.add_subcommand("opencl", "Run an OpenCL host program on a simulated Intel FPGA board");
    opencl.prefix_command()->footer(
        "The program and its arguments follow the options: twinbed opencl --wave ./host 10");
    opencl.add_option("--platform", arguments.run.scenario, "By default aocl-host")->type_name("NAME");
    opencl.add_flag("--for-icd", arguments.for_icd)->group("");
    add_run_options(opencl, arguments);
    opencl.callback([&opencl, &program = arguments.program] {
        const std::vector<std::string> first = opencl.remaining();
        program.insert(program.begin(), first.begin(), first.end());
    });
}

void add_run(CLI::App& app, Arguments& arguments) {
    RunOptions& options = arguments.run;
    CLI::App& run = *app.add_subcommand("run", "Run a scenario");
    run.add_option("SCENARIO", options.scenario, "A shipped name, a path, or an earlier result.json")->required();
    add_run_options(run, arguments);
    run.add_option_function<std::string>(
           "--gdb", [&options](const std::string& text) { options.debug_port = loopback_port(text); },
           "Let gdb-multiarch debug the firmware, on a loopback port: by default 1234, and with 0 any")
        ->expected(0, 1)
        ->type_name("[PORT]");
    run.add_option("--child-of", arguments.parent)->group("");
}

void add_authoring_commands(CLI::App& app, Arguments& arguments) {
    CLI::App& copy = *app.add_subcommand("new", "Copy a shipped scenario, platform, design or preset, for editing");
    copy.add_option("NAME", arguments.name, "A name from 'list'")->required();
    copy.add_option("FILE", arguments.file, "By default the name's last part, with .yaml");
    app.add_subcommand("schema", "Print a JSON Schema of the YAML files, for editors");
    CLI::App& completion = *app.add_subcommand("completion", "Print the script that completes commands in a shell");
    completion.add_option("SHELL", arguments.name, "Which shell")
        ->required()
        ->check(CLI::IsMember({"bash", "zsh", "fish"}));
}

void add_commands(CLI::App& app, Arguments& arguments) {
    add_run(app, arguments);
    add_explore_commands(app, arguments);
    add_serve(app, arguments);
    add_opencl(app, arguments);
    CLI::App& replay = *app.add_subcommand("replay", "Repeat a recorded run without its peers, and compare");
    replay.add_option("FOLDER", arguments.run.scenario, "The output folder of a run with --record")->required();
    add_outputs(replay, arguments.run);
    app.add_subcommand("python", "Start a pynq script, a notebook or Jupyter on a twin");
    app.add_subcommand("aoc", "Compile OpenCL kernels for a simulated Intel FPGA board");
    CLI::App& check = *app.add_subcommand("check", "Check a scenario, platform, design or preset without running it");
    check.add_option("FILE", arguments.name, "A path or a shipped name")->required();
    add_set(check, arguments);
    check.add_flag("--outline", arguments.outline)->group("");
    app.add_subcommand("list", "List the scenarios, platforms, designs, presets, models, kernels and workloads");
    CLI::App& describe = *app.add_subcommand("describe", "Show one of them, with its parameters");
    describe.add_option("NAME", arguments.name, "A name from 'list', or a path")->required();
    add_set(describe, arguments);
    app.add_subcommand("reference", "Print the reference of all models and workloads, as Markdown");
    CLI::App& validate = *app.add_subcommand("validate", "Replay the published measurements");
    validate.add_option("GLOB", arguments.name, "Only the shipped scenarios that match, or a scenario file");
    validate.add_flag("--json", arguments.run.json, "Print the figures as JSON");
    validate.add_flag("--markdown", arguments.markdown, "Print them as the manual's fidelity page")->excludes("--json");
    validate.add_flag("--exact", arguments.run.exact, "Take no shortcuts");
    add_authoring_commands(app, arguments);
    app.set_version_flag("--version", "twinbed " TWINBED_RELEASE, "Print the release and exit");
    add_plugin_option(app);
    for (const char* name : {"run", "sweep", "calibrate", "serve", "opencl", "replay", "check", "list", "describe",
                             "reference", "validate", "new", "schema"})
        add_plugin_option(*app.get_subcommand(name));
    app.require_subcommand(0, 1);
}

int dispatch(const std::string& command, Arguments& arguments) {
    arguments.run.overrides = arguments.overrides();
    // A cluster's run has a child of its own to end, and a folder to remove.
    if (arguments.parent != 0) end_with_parent(arguments.parent, command == "run" ? SIGKILL : SIGTERM);
    arguments.run.is_child = arguments.parent != 0;
    if (command == "run") return run_command(arguments.run);
    if (command == "serve") return serve_command(arguments.run, arguments.serve);
    if (command == "opencl" && arguments.for_icd) return lend_twin_command(arguments.run);
    if (command == "opencl") return opencl_command(arguments.run, arguments.program);
    if (command == "replay") return replay_command(arguments.run);
    if (command == "check") return check_command(arguments.name, arguments.run.overrides, arguments.outline);
    if (command == "describe") return describe_command(arguments.name, arguments.run.overrides);
    if (command == "validate") return validate_command(arguments.name, arguments.run.exact, arguments.layout());
    if (command == "list") return list_command();
    if (command == "new") return new_command(arguments.name, arguments.file);
    if (command == "schema") return schema_command();
    if (command == "completion") return completion_command(arguments.name);
    return command == "reference" ? reference_command() : explore_command(command, arguments);
}

/// CLI11 says only that an argument was not expected.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
    const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
    const std::vector<std::string> extra = app.remaining(true);
    if (extra.empty()) return error.what() + std::string("; see --help");
    std::vector<std::string> valid;
    for (const CLI::App* inner : command.get_subcommands({})) {
        if (!inner->get_group().empty()) valid.push_back(inner->get_name());
    }
    for (const CLI::Option* option : command.get_options()) {
        if (option->nonpositional() && !option->get_group().empty()) valid.push_back(option->get_name());
    }
    const std::string& first = extra.front();
    if (&command != &app && !first.starts_with('-')) {
        return "'" + first + "' was not expected; put --set before each setting, and quote a value that has a space";
    }
    return "'" + first + "' is not known here; " + suggest(first, valid);
}

/// Loads the plugins that stand before the command, and returns how many words they took.
int take_plugins(std::span<char*> words) {
    constexpr std::string_view joined = "--plugin=";
    if (!words.empty() && std::string_view(words[0]).starts_with(joined)) {
        load_plugin(words[0] + joined.size());
        return 1 + take_plugins(words.subspan(1));
    }
    if (words.size() < 2 || std::string_view(words[0]) != "--plugin") return 0;
    load_plugin(words[1]);
    return 2 + take_plugins(words.subspan(2));
}

int run_program(int count, char** values) {
    load_inherited_plugins();
    const int taken = take_plugins({values + 1, values + count});
    values += taken;
    count -= taken;
    // These read their own options.
    const std::string_view first = count > 1 ? values[1] : "";
    if (first == "python") return python_command({values + 2, values + count});
    if (first == "aoc") return aoc_command({values + 2, values + count});
    CLI::App app("An event-driven digital twin of an accelerator testbed. Start with: twinbed run vnx/rtt", "twinbed");
    Arguments arguments;
    add_commands(app, arguments);
    if (first == "complete") return complete_command(app, {values + 2, values + count});
    if (first == "manual") return manual_command(app);
    if (first == "opencl") {
        // CLI11 would take what follows "--" away from the subcommand.
        arguments.program.assign(std::find(values, values + count, std::string_view("--")), values + count);
        count -= static_cast<int>(arguments.program.size());
    }
    try {
        app.parse(count, values);
    } catch (const CLI::Success& help) {
        return app.exit(help);
    } catch (const CLI::ParseError& error) {
        throw InputError(explain(app, error));
    }
    if (!app.get_subcommands().empty()) return dispatch(app.get_subcommands().front()->get_name(), arguments);
    std::cerr << app.help();
    return exit_status::bad_input;
}

}  // namespace

void print(const std::string& text) {
    if (!std::cout || std::cout << text << std::flush || errno == EPIPE) return;
    throw OutputError("cannot write to standard output (" + std::generic_category().message(errno) +
                      "); free some space, or send it elsewhere");
}

int complain(const std::exception& error) {
    say("twinbed: " + explain_failure(error) + "\n");
    return dynamic_cast<const InputError*>(&error) ? exit_status::bad_input : exit_status::failed;
}

}  // namespace twinbed

int sc_main(int argc, char** argv) {
    try {
        return twinbed::run_program(argc, argv);
    } catch (const std::exception& error) {
        return twinbed::complain(error);
    }
}

int main(int argc, char** argv) {
    setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 0);
    // A write that fails is then an error that the program can report.
    for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
    // A standard stream that is closed would pass its number, and all that is printed, to one of the run's files.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
    }
    twinbed::take_over_kernel_reports();
    return sc_core::sc_elab_and_sim(argc, argv);
}
