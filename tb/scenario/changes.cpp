#include "tb/scenario/changes.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/simulation.h"
#include "models/core/text.h"
#include "tb/workloads/host.h"

namespace twinbed {
namespace {

Time read_time(const Node& node) {
    const double seconds = located_at(node.where, [&] { return parse_quantity(node.text(), Unit::time); });
    if (seconds < 0 || seconds > longest_run.seconds()) {
        node.refuse(
            fmt::format("'{}' is out of range; write a time from 0 to {}", node.text(), format_time(longest_run)));
    }
    return Time::from_seconds(seconds);
}

}  // namespace

void Changes::add(const Platform& platform, const std::string& path, const Node& value) {
    const std::size_t before = values.size();
    std::vector<std::string> names;
    for (Parameter* parameter : platform.declared<Parameter>()) {
        names.push_back(parameter->path());
        if (!glob_matches(path, names.back())) continue;
        located_at(value.where, [&] { parameter->check_change(value.text()); });
        values.emplace_back(parameter, value.text());
    }
    if (values.size() == before)
        value.refuse_key(fmt::format("there is no parameter '{}'; {}", path, suggest(path, names)));
}

void Changes::apply(Host& host) const {
    for (const auto& [parameter, text] : values) parameter->change(text);
    host.note_change();
}

Faults::Faults(const Node& faults, const Platform& platform) {
    for (const Node& fault : faults.list()) {
        const std::string& target = fault.require("target").text();
        const Time start = read_time(fault.require("at"));
        events_.push_back({start, changes_.size(), true});
        if (const Node* length = fault.find("for")) {
            if (read_time(*length) == Time{}) length->refuse("a fault must last longer than 0");
            events_.push_back({start + read_time(*length), changes_.size(), false});
        }
        Changes& changes = changes_.emplace_back();
        for (const Node& entry : fault.map()) {
            if (entry.key != "target" && entry.key != "at" && entry.key != "for")
                changes.add(platform, target + "." + entry.key, entry);
        }
        if (changes.values.empty())
            fault.refuse("this fault changes nothing; add a parameter of its target, such as 'up: off'");
    }
    // At one instant, faults end before others begin.
    std::ranges::stable_sort(events_, {}, [](const Event& event) { return std::pair(event.time, event.begins); });
}

void Faults::run(Host& host) {
    for (const Event& event : events_) {
        if (event.time > Simulation::now()) host.sleep(event.time - Simulation::now());
        if (host.stopping()) return;
        for (const auto& [parameter, text] : changes_[event.fault].values) {
            if (event.begins) {
                layers_[parameter].push_back({event.fault, parameter->text()});
                parameter->change(text);
            } else {
                end(event.fault, *parameter);
            }
        }
        host.note_change();
    }
}

/// Where faults overlap, the one that began last holds, and the first value comes back when all have ended.
void Faults::end(std::size_t fault, Parameter& parameter) {
    std::vector<Layer>& layers = layers_[&parameter];
    const auto ended = std::ranges::find(layers, fault, &Layer::fault);
    if (ended + 1 == layers.end()) {
        parameter.change(ended->below);
    } else {
        ended[1].below = ended->below;
    }
    layers.erase(ended);
}

}  // namespace twinbed
