#include "tb/bridge/control/commands.h"

#include <fmt/core.h>

#include "models/core/simulation.h"
#include "models/core/text.h"
#include "tb/bridge/control/board_commands.h"
#include "tb/bridge/control/json.h"
#include "tb/bridge/gate.h"
#include "tb/output/failure.h"
#include "tb/output/json.h"
#include "tb/scenario/changes.h"
#include "tb/scenario/scenario.h"

namespace twinbed::control {

std::string Commands::run(const std::string& text, bool still) try {
    concerned_files_ = false;
    const Json command = parse_message(text);
    const std::string name = command.at("do");
    concerned_files_ = name.ends_with("_trace");
    if (name == "findings" || name == "counters") return text_of({{name, Json::parse(to_json(lab_.so_far()))[name]}});
    if (name.starts_with("aocl.")) return text_of(run_board_command(lab_, name, command));
    if (name == "status") {
        return text_of({{"still", still},
                        {"stall", still ? lab_.explain_stall() : ""},
                        {"bridged", lab_.gate().carries_frames()},
                        {"accesses", accesses_}});
    }
    if (name == "stop_trace") {
        if (!trace_) throw InputError("no trace has been started");
        return text_of({{"files", stop_trace()}});
    }
    if (name == "set") {
        Changes changes;
        changes.add(lab_.platform(), command.at("parameter"), argument(command.at("value")));
        changes.apply(lab_.host());
    } else if (name == "start_trace") {
        start_trace({command.value("wave", false), command.value("pcap", false), command.value("timeline", false),
                     command.value("signals", std::vector<std::string>()), ""});
    } else if (name == "stop") {
        asked_to_stop_ = true;
    } else {
        throw InputError(
            fmt::format("there is no command '{}'; {}", printable(name),
                        suggest(name, {"findings", "counters", "status", "set", "start_trace", "stop_trace", "stop"})));
    }
    return "{}";
} catch (const Json::exception& error) {
    throw InputError(
        fmt::format("a command is a JSON object with 'do' and that command's keys ({})", without_code(error)));
} catch (const OutputError& error) {
    throw InputError(error.what());
}

void Commands::start_trace(const RecordOptions& options) {
    if (trace_) throw InputError("a trace is going on; stop it first");
    if (!options.wave && !options.pcap && !options.timeline) throw InputError("ask for wave, pcap or timeline");
    const std::vector<Capture*> captures = lab_.platform().declared<Capture>();
    if ((Probe::any_recorded() && (options.wave || options.timeline)) ||
        (options.pcap && std::ranges::any_of(captures, &Capture::recorded)))
        throw InputError("the whole run is being recorded already; start it without --wave, --timeline or --pcap");
    auto recorder = std::make_unique<Recorder>(lab_.platform(), options);
    int number = 0;
    do {
        trace_folder_ = std::filesystem::absolute(lab_.folder() / fmt::format("trace-{}", ++number));
    } while (std::filesystem::exists(trace_folder_));
    if (std::error_code error; !std::filesystem::create_directory(trace_folder_, error))
        throw OutputError(trace_folder_, error.value());
    recorder->open(trace_folder_, "", Simulation::now());
    trace_ = std::move(recorder);
}

std::vector<std::string> Commands::stop_trace() {
    const std::unique_ptr<Recorder> recorder = std::move(trace_);
    if (!recorder) return {};
    if (const std::vector<std::string> failures = recorder->close(Simulation::now()); !failures.empty())
        throw OutputError(failures.front());
    std::vector<std::string> files;
    for (const std::string& name : recorder->files()) files.push_back((trace_folder_ / name).string());
    return files;
}

std::vector<Result::Finding> read_findings(const std::string& reply) try {
    std::vector<Result::Finding> findings;
    if (reply.empty()) return findings;
    const Json json = parse_message(reply);
    for (const Json& one : json.at("findings")) {
        const double seconds = std::clamp<double>(one.at("time_s"), 0, longest_run.seconds());
        findings.push_back({printable(one.at("code").get<std::string>()), printable(one.at("where").get<std::string>()),
                            Time::from_seconds(seconds), one.at("count"),
                            printable(one.at("message").get<std::string>())});
    }
    return findings;
} catch (const std::exception&) {
    return {};
}

std::optional<std::string> read_stall(const std::string& reply) try {
    if (reply.empty()) return std::nullopt;
    const Json json = parse_message(reply);
    return json.at("still") == true && json.at("bridged") == false
               ? std::optional(printable(json.at("stall").get<std::string>()))
               : std::nullopt;
} catch (const std::exception&) {
    return std::nullopt;
}

}  // namespace twinbed::control
