#include "tb/scenario/testbench.h"

#include <chrono>

#include <fmt/core.h>

#include "models/alveo/card.h"
#include "models/core/agenda.h"
#include "models/core/interrupt.h"
#include "models/core/model.h"
#include "models/core/stream.h"
#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/bridge/remote/link.h"
#include "tb/output/failure.h"
#include "tb/scenario/collect.h"
#include "tb/scenario/published.h"
#include "tb/workloads/aocl/runtime.h"
#include "tb/workloads/bar_device.h"
#include "tb/workloads/gpu/simulated_gpu.h"
#include "tb/workloads/memory_device.h"
#include "tb/workloads/nvme/drive.h"
#include "tb/workloads/simulated_card.h"

namespace twinbed {
namespace {

template <class Map>
auto& find_or_refuse(Map& map, const std::string& name, const char* noun) {
    if (const auto found = map.find(name); found != map.end()) return found->second;
    std::vector<std::string> names;
    names.reserve(map.size());
    for (const auto& entry : map) names.push_back(entry.first);
    throw InputError(fmt::format("there is no {} '{}'; {}", noun, name, suggest(name, names)));
}

bool is_own_file(const std::string& name) {
    return name == "result.json" || name == "timeline.json" || name == "wave.vcd" || name == "wave.gtkw" ||
           name.ends_with(".pcap");
}

}  // namespace

Testbench::Testbench(Scenario scenario, const Options& options)
    : scenario_(std::move(scenario)),
      options_(options),
      settings_(gather_settings(options.exact)),
      platform_(seeded_platform()),
      devices_(attach_devices()),
      steps_(scenario_.steps, platform_, *this, host_),
      faults_(scenario_.faults, platform_),
      published_(read_published(scenario_.published, metrics())),
      interrupted_(Agenda::longest_lookahead) {
    for (const Node& written : scenario_.expect.list()) {
        located_at(written.where, [&] {
            expectations_.emplace_back(written.text(), [this](const std::string& name) { return look_up(name); });
        });
    }
    if (options_.debug_port)
        throw InputError({"--gdb"}, "no step of this scenario runs firmware; leave the option out");
    outside_.prepare(*this);
    result_.config = configuration();
}

Settings& Testbench::gather_settings(bool exact) const {
    simulation().exact = exact;
    add_platform_settings(scenario_.platform);
    for (const Node& entry : scenario_.set.map())
        simulation().settings.add(entry.key, entry.text(), entry.where, entry.key_location());
    return simulation().settings;
}

const Node& Testbench::seeded_platform() {
    simulation().seed = settings_.seed.blamed_for([&] { return parse_unsigned(*settings_.seed); });
    return scenario_.platform;
}

std::map<std::string, std::unique_ptr<Device>> Testbench::attach_devices() {
    std::vector<std::string> variables;
    for (const Node& variable : scenario_.variables.map()) variables.push_back(variable.key);
    simulation().settings.refuse_unclaimed(variables);
    if (!scenario_.incomplete) platform_.refuse_open_ports();
    std::map<std::string, std::unique_ptr<Device>> devices;
    for (Model* model : platform_.models()) {
        for (const auto attach :
             {attach_card, attach_gpu, attach_host_memory, attach_bar, nvme::attach_drive, aocl::attach_board}) {
            if (auto device = attach(*model, host_)) devices[model->path()] = std::move(device);
        }
    }
    outside_.attach(platform_, devices);
    return devices;
}

std::vector<Device*> Testbench::devices() const {
    std::vector<Device*> all;
    for (const Model* model : platform_.models()) {
        if (const auto found = devices_.find(model->path()); found != devices_.end())
            all.push_back(found->second.get());
    }
    return all;
}

Result Testbench::so_far() const {
    Result result;
    result.findings = result_.findings;
    collect_so_far(platform_, result);
    return result;
}

Device& Testbench::device(const std::string& name) { return *find_or_refuse(devices_, name, "card"); }
NamedBuffer& Testbench::buffer(const std::string& name) { return find_or_refuse(buffers_, name, "buffer"); }

Model& Testbench::find_model(const Param<std::string>& name, const char* noun, bool (*fits)(const Model&)) {
    std::map<std::string, Model*> fitting;
    for (Model* model : platform_.models()) {
        if (fits(*model)) fitting[model->path()] = model;
    }
    if (fitting.empty()) name.refuse(fmt::format("the platform has no {}; add one, or choose another platform", noun));
    return *name.blamed_for([&] { return find_or_refuse(fitting, *name, noun); });
}

std::vector<Model*> Testbench::find_models(const std::string& pattern) const {
    std::vector<Model*> found = platform_.models();
    std::erase_if(found, [&](const Model* model) { return !glob_matches(pattern, model->path()); });
    return found;
}

int Testbench::number_of(const Device& card) const {
    int number = 0;
    for (const Model* model : platform_.models()) {
        if (model->path() == card.metadata().name) break;
        if (dynamic_cast<const alveo::Card*>(model) || dynamic_cast<const remote::Card*>(model)) ++number;
    }
    return number;
}

NamedBuffer& Testbench::add_buffer(const std::string& name, NamedBuffer buffer) {
    const auto [added, is_new] = buffers_.emplace(name, buffer);
    if (!is_new) throw InputError(fmt::format("there is already a buffer '{}'; choose another name", name));
    return added->second;
}

void Testbench::fail(const std::string& code, const std::string& where, const std::string& message) {
    failed_ = true;
    note(code, where, message);
}

void Testbench::note(const std::string& code, const std::string& where, const std::string& message) {
    result_.findings.push_back({code, where, Simulation::now(), 1, message});
}

Console& Testbench::console() {
    if (!console_) add_output(Console::file_name);
    return console_ ? *console_ : console_.emplace();
}

void Testbench::close_console() {
    try {
        if (console_) console_->close();
    } catch (const OutputError& error) {
        fail("output-failed", "sim", error.what());
    }
}

std::function<std::filesystem::path()> Testbench::add_output(const std::string& name) {
    if (name.empty() || name[0] == '.' || name.find('/') != std::string::npos || name.ends_with(".part") ||
        is_own_file(name))
        throw InputError(fmt::format(
            "'{}' cannot name a file in the output folder; choose a plain name that twinbed does not use", name));
    if (std::ranges::find(outputs_, name) != outputs_.end()) {
        throw InputError(fmt::format("an earlier step writes {} too; remove one of them", name));
    }
    outputs_.push_back(name);
    return [this, name] { return folder_->work() / name; };
}

std::vector<std::string> Testbench::outputs() const {
    std::vector<std::string> names = outputs_;
    for (const Samples* samples : steps_.declared<Samples>()) names.push_back(samples->name() + ".csv");
    return names;
}

std::vector<Parameter*> Testbench::parameters() const {
    std::vector<Parameter*> all = steps_.declared<Parameter>();
    for (const auto& more : {platform_.declared<Parameter>(), settings_.declared<Parameter>()}) {
        all.insert(all.end(), more.begin(), more.end());
    }
    return all;
}

Operand Testbench::look_up(const std::string& name) const {
    std::map<std::string, std::optional<Unit>> known;
    for (const auto& [path, value] : collect_numbers(platform_)) known[path] = Unit::count;
    for (const Metric* metric : metrics()) known[metric->name()] = metric->unit();
    const auto value = [this, name]() -> std::optional<double> {
        if (const Result::Figure* metric = result_.metric(name)) return metric->value;
        const auto numbers = collect_numbers(platform_);
        return numbers.contains(name) ? std::optional<double>(numbers.at(name)) : std::nullopt;
    };
    return {value, find_or_refuse(known, name, "metric or counter")};
}

/// A scenario that repeats this run, with every parameter spelled out.
Node Testbench::configuration() const {
    Node set(Node::Kind::map, {});
    for (const auto& group : {settings_.declared<Parameter>(), platform_.declared<Parameter>()}) {
        for (const Parameter* parameter : group) {
            Node value = argument(parameter->text());
            value.key = parameter->path();
            set.append(std::move(value));
        }
    }
    Node config;
    config.put("twinbed", argument(std::to_string(format_version)));
    config.put("title", argument(scenario_.title));
    config.put("vars", scenario_.variables);
    config.put("platform", scenario_.platform);
    config.put("set", set);
    config.put("steps", scenario_.steps);
    config.put("faults", scenario_.faults);
    config.put("expect", scenario_.expect);
    return config;
}

Result Testbench::run(const OutputFolder& folder, const Watch& watch) {
    const auto started = std::chrono::steady_clock::now();
    folder_ = &folder;
    watch_over(watch);
    if (*settings_.fast_forward && !options_.exact) agenda.fast_forward.enable(platform_.declared<Declaration>());
    outside_.gate().hurries = *settings_.hurry;
    if (console_) console_->open(folder.work());
    result_.status = simulate();
    close_console();
    outside_.finish(*this, result_);
    result_.scenario = scenario_.name;
    result_.title = scenario_.title;
    result_.idle_variables = scenario_.idle_variables;
    result_.seed = simulation().seed;
    result_.exact = simulation().exact;
    result_.fast_forward = agenda.fast_forward.report();
    result_.simulated_time = Simulation::now();
    collect(platform_, steps_, result_);
    for (const Expectation& expectation : expectations_) {
        result_.expectations.push_back({expectation.text(), expectation.evaluated(), expectation.holds()});
        failed_ |= !expectation.holds();
    }
    if (result_.status == Status::passed && (failed_ || !result_.frames.add_up())) result_.status = Status::failed;
    if (finished_) result_.published = compare_published(published_, result_);
    result_.wall_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    return std::move(result_);
}

void Testbench::watch_over(const Watch& watch) {
    const auto beat = [this, watch](Time now) {
        if (simulation().frozen()) return;
        // No block has run further ahead than this wake's latency, so the run ends in a state that it really had.
        if (interrupt_requested()) interrupted_.raise(now);
        if (!watch || outside_.gate().is_open()) return;
        const auto measured =
            std::ranges::find_if(host_.waiters, [](const Host::Waiter& waiter) { return bool(waiter.progress); });
        watch(now, measured == host_.waiters.end() ? -1 : measured->progress());
    };
    agenda.heartbeat = [beat] { beat(agenda.present()); };
    host_.heartbeat = [beat] { beat(Simulation::now()); };
}

Status Testbench::simulate() {
    host_.spawn([this] { faults_.run(host_); });
    host_.spawn([this] {
        steps_.run();
        if (host_.stopping()) return;
        finished_ = true;
        simulation().pause();
    });
    host_.spawn([this] {
        host_.await(interrupted_);
        if (!host_.stopping()) simulation().pause();
    });
    try {
        outside_.start();
        const Simulation::End end = simulation().run(*settings_.time_limit);
        host_.rethrow();
        if (end == Simulation::End::starved) report_stall();
        if (end == Simulation::End::time_limit) {
            fail("time-limit", "sim",
                 fmt::format("The run reached sim.time_limit, which is {}. {}", settings_.time_limit.text(),
                             *settings_.time_limit < longest_run
                                 ? "Raise it, or shorten the run."
                                 : "No run can be longer; shorten it, or make its parts faster."));
        }
        end_hosts();
        if (end == Simulation::End::starved) return Status::stalled;
        // A step may have cut its work short, even if that let the run finish.
        finished_ &= !interrupt_requested() && !outside_.was_interrupted();
        return end == Simulation::End::paused && !finished_ ? Status::interrupted : Status::passed;
    } catch (const remote::LinkError& error) {
        fail("peer-failed", error.where, fmt::format("The run could not go on: {}.", error.what()));
        return Status::failed;
    } catch (const OutputError& error) {
        fail("output-failed", "sim", error.what());
        return Status::failed;
    } catch (const std::exception& error) {
        fail("aborted", "sim", fmt::format("The run could not go on: {}", explain_failure(error)));
        return Status::failed;
    }
}

void Testbench::report_stall() {
    const auto first =
        std::ranges::find_if(host_.waiters, [](const Host::Waiter& one) { return !one.explain().empty(); });
    fail("stall", first == host_.waiters.end() ? "sim" : first->where, explain_stall());
}

std::string Testbench::explain_stall() const {
    std::vector<std::string> waits{"Nothing is left that could happen."};
    for (const Host::Waiter& waiter : host_.waiters) {
        if (const std::string sentence = waiter.explain(); !sentence.empty()) waits.push_back(sentence + ".");
    }
    for (const Model* model : platform_.models()) {
        if (const std::string what = model->waiting_for(); !what.empty())
            waits.push_back(model->path() + " " + what + ".");
        for (const StreamIn* input : model->declared<StreamIn>()) {
            if (input->why_paused() && !input->empty())
                waits.push_back(model->path() + " " + input->why_paused() + ".");
        }
    }
    return join(waits, " ");
}

/// Lets each host program report what it has, and unwind its stack.
void Testbench::end_hosts() {
    simulation().freeze();
    host_.stop();
    simulation().run();
    host_.rethrow();
}

}  // namespace twinbed
