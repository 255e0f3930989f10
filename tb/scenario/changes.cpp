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
    const std::size_t before = values_.size();
    std::vector<std::string> names;
    for (Parameter* parameter : platform.declared<Parameter>()) {
        names.push_back(parameter->path());
        if (!glob_matches(path, names.back())) continue;
        located_at(value.where, [&] { parameter->check_change(value.text()); });
        values_.emplace_back(parameter, value.text());
    }
    if (values_.size() == before)
        value.refuse_key(fmt::format("there is no parameter '{}'; {}", path, suggest(path, names)));
}

Changes Changes::apply(Host& host) const {
    Changes undo;
    for (const auto& [parameter, text] : values_) {
        undo.values_.emplace(undo.values_.begin(), parameter, parameter->text());
        parameter->change(text);
    }
    host.note_change();
    return undo;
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
        if (changes.empty())
            fault.refuse("this fault changes nothing; add a parameter of its target, such as 'up: off'");
    }
    // At one instant, faults end before others begin.
    std::ranges::stable_sort(events_, {}, [](const Event& event) { return std::pair(event.time, event.begins); });
}

void Faults::run(Host& host) {
    for (const Event& event : events_) {
        if (event.time > simulation().now()) host.sleep(event.time - simulation().now());
        if (host.stopping()) return;
        changes_[event.fault] = changes_[event.fault].apply(host);
    }
}

}  // namespace twinbed
