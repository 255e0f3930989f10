#include "tb/scenario/steps.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "models/ethernet/headers.h"
#include "tb/scenario/changes.h"
#include "tb/workloads/host.h"
#include "tb/workloads/register_value.h"

namespace twinbed {

const std::map<std::string, std::string>& built_in_steps() {
    static const std::map<std::string, std::string> steps{
        {"behind", "Starts a list of steps that the later ones do not wait for. The end of the run cuts them short"},
        {"parallel", "Runs a list of steps, or of lists of steps, side by side"},
        {"set", "Changes live parameters, as in {link.up: off}"},
        {"write", "Writes registers in order, as in {w0.networklayer_1.ip_address: 192.168.0.5}"},
    };
    return steps;
}

Steps::Steps(const Node& steps, Platform& platform, Lab& lab, Host& host)
    : platform_(platform), lab_(lab), host_(host) {
    program_ = sequence(steps);
}

void Steps::run() const {
    program_();
    for (const auto& workload : workloads_) workload->wind_down();
    for (const auto& workload : workloads_) workload->conclude();
}

Steps::Program Steps::sequence(const Node& steps) {
    std::vector<Program> programs;
    for (const Node& written : steps.list()) programs.push_back(step(written));
    return [this, programs] {
        for (const Program& program : programs) {
            if (!lab_.stopping()) program();
        }
    };
}

Steps::Program Steps::step(const Node& written) {
    if (written.kind() == Node::Kind::list) return sequence(written);
    if (written.kind() == Node::Kind::text) {
        Node call(Node::Kind::nothing, written.where);
        call.key = written.text();
        return workload(call);
    }
    if (written.map().size() != 1) {
        written.refuse(
            "a step is one name with its settings, such as 'wait: 1 ms'; indent the settings further, or start the "
            "next step with '- '");
    }
    const Node& call = written.map().front();
    if (call.key == "behind") return behind(call);
    if (call.key == "parallel") return parallel(call);
    if (call.key == "write") return write(call);
    return call.key == "set" ? set(call) : workload(call);
}

void Steps::count_branches(const Node& written, std::size_t count) {
    constexpr std::size_t most_branches = 1000;  // each is a thread with a stack
    branches_ += count;
    if (branches_ > most_branches) written.refuse("a scenario has at most 1,000 parallel branches; use fewer");
}

Steps::Program Steps::behind(const Node& steps) {
    count_branches(steps, 1);
    return [this, program = sequence(steps)] { host_.spawn(program); };
}

Steps::Program Steps::parallel(const Node& branches) {
    count_branches(branches, branches.list().size());
    std::vector<Program> programs;
    for (const Node& branch : branches.list()) programs.push_back(step(branch));
    return [this, programs] { host_.run_in_parallel(programs); };
}

Steps::Program Steps::write(const Node& registers) {
    std::vector<Program> writes;
    for (const Node& entry : registers.map()) {
        located_at(entry.where, [&] {
            const auto [device, reg] = located_at(entry.key_location(), [&] { return lab_.find_register(entry.key); });
            const std::string& text = entry.text();
            const bool is_buffer = !text.empty() && text[0] >= 'A' && !ethernet::parse_mac(text);
            if (is_buffer && !device->reaches(*lab_.buffer(text).device)) {
                throw InputError(
                    fmt::format("the buffer '{}' is on another card; set its 'card' to {}, or for an SSD to its host",
                                text, device->metadata().name));
            }
            const std::uint64_t value = is_buffer ? lab_.buffer(text).address : parse_register_value(text, reg);
            writes.emplace_back([device = device, reg = reg, value] { device->write(reg, value); });
        });
    }
    return [writes] {
        for (const Program& one : writes) one();
    };
}

Steps::Program Steps::set(const Node& parameters) {
    Changes changes;
    for (const Node& entry : parameters.map()) changes.add(platform_, entry.key, entry);
    return [this, changes] { changes.apply(host_); };
}

Steps::Program Steps::workload(const Node& call) {
    const Workloads::Entry* entry = Workloads::find(call.key);
    if (!entry) {
        std::vector<std::string> names = Workloads::names();
        for (const auto& built_in : built_in_steps()) names.push_back(built_in.first);
        call.refuse_key(fmt::format("there is no step '{}'; {} (one of your own needs --plugin FILE)", call.key,
                                    suggest(call.key, names)));
    }
    Settings& settings = settings_.emplace_back();
    if (call.kind() == Node::Kind::text) {
        settings.add_for_first(call.text(), call.where);
    } else {
        for (const Node& setting : call.map())
            settings.add(setting.key, setting.text(), setting.where, setting.key_location());
    }
    Workload& made = *workloads_.emplace_back(located_at(call.where, [&] { return entry->make({&lab_, settings}); }));
    settings.refuse_unclaimed();
    located_at(call.where, [&] { made.prepare(); });
    claim_metrics(made, call);
    for (const Scope& part : made.parts()) platform_.add_scope(part);
    return [&made] { made.run(); };
}

void Steps::claim_metrics(const Workload& workload, const Node& call) {
    for (const Metric* metric : workload.declared<Metric>()) {
        const std::string name = lower_case(metric->name());
        if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-[]") != std::string::npos || name[0] < 'a') {
            call.refuse(
                fmt::format("'{}' cannot name a metric; start 'as' with a letter, and use only a-z, digits and _ . -",
                            metric->name()));
        }
        const auto [earlier, is_new] = metrics_.emplace(metric->name(), metric);
        if (is_new || (earlier->second->replaceable && metric->replaceable)) continue;
        call.refuse(
            fmt::format("an earlier step also measures {}; give one of them another name with 'as'", metric->name()));
    }
}

}  // namespace twinbed
