#include "tb/scenario/changes.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "models/core/random.h"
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

constexpr std::array<std::string_view, 5> fault_keys{"target", "at", "for", "every", "until"};
constexpr std::size_t most_occurrences = 100'000;

/// With `every`, a Poisson process from `at` on.
std::vector<Time> starts_of(const Node& fault, Random& random) {
    const Node* every = fault.find("every");
    if (!every && fault.find("until"))
        fault["until"].refuse_key("'until' ends a fault that has 'every'; for one that happens once, write 'for'");
    if (!every) return {read_time(fault.require("at"))};
    if (!fault.find("for") || !fault.find("until"))
        fault.refuse(
            "a fault with 'every' needs 'for', how long it lasts each time, and 'until', when it stops coming");
    const double mean = read_time(*every).seconds();
    if (mean == 0) every->refuse("write the mean time from one start to the next, which is more than 0");
    double next = fault.find("at") ? read_time(fault["at"]).seconds() : 0;
    const double until = read_time(fault["until"]).seconds();
    if (until <= next) fault["until"].refuse("'until' must be later than 'at'");
    std::vector<Time> starts;
    while ((next -= mean * std::log1p(-random.uniform())) < until && starts.size() <= most_occurrences)
        starts.push_back(Time::from_seconds(next));
    return starts;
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

void Faults::add(const Node& fault, const Platform& platform) {
    const std::string& target = fault.require("target").text();
    const Node* length = fault.find("for");
    if (length && read_time(*length) == Time{}) length->refuse("a fault must last longer than 0");
    Changes changes;
    std::string name = "fault " + target;
    for (const Node& entry : fault.map()) {
        if (std::ranges::count(fault_keys, entry.key) > 0) continue;
        changes.add(platform, target + "." + entry.key, entry);
        name += " " + entry.key;
    }
    if (changes.values.empty())
        fault.refuse("this fault changes nothing; add a parameter of its target, such as 'up: off'");
    if (!fault.find("at") && !fault.find("every"))
        fault.refuse("this fault has no time; add 'at', or 'every' for a rate");
    // Its own stream, so that adding a fault moves no other.
    Random random(fmt::format("{} {}", name, alike_[name]++));
    for (const Time start : starts_of(fault, random)) {
        events_.push_back({start, changes_.size(), true});
        if (length) events_.push_back({start + read_time(*length), changes_.size(), false});
    }
    changes_.push_back(std::move(changes));
    if (events_.size() > 2 * most_occurrences)
        fault.refuse("faults occur more than 100,000 times; raise 'every', or lower 'until'");
}

Faults::Faults(const Node& faults, const Platform& platform) {
    for (const Node& fault : faults.list()) add(fault, platform);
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
