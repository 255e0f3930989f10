#include "tb/scenario/scenario.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/quantity.h"
#include "models/core/text.h"
#include "platforms/library.h"
#include "platforms/resolve.h"
#include "platforms/yaml.h"
#include "tb/bridge/remote/placing.h"

namespace twinbed {
namespace {

constexpr std::int64_t most_steps = 100'000;
constexpr std::size_t most_figures = 10'000;

std::int64_t count_steps(const Node& steps) {
    if (steps.kind() == Node::Kind::map) return 1 + count_steps(steps["parallel"]) + count_steps(steps["behind"]);
    if (steps.kind() == Node::Kind::text) return 1;
    std::int64_t count = 0;
    for (const Node& step : steps.list()) count += count_steps(step);
    return count;
}

Node value_of(const Override& change) {
    if (change.where) return {Node::Kind::text, *change.where, change.text};
    const std::string option = fmt::format("--set {}={}", change.key, change.text);
    if (change.text.starts_with('[')) return parse_yaml(change.text, option);
    return {Node::Kind::text, {option}, change.text};
}

bool names_token(const std::string& key) { return key == "token_file" || key.ends_with(".token_file"); }
bool names_file(const std::string& key) {
    return key == "file" || key == "folder" || key == "input" || names_token(key);
}

/// Makes the paths under some keys absolute, so that the result can repeat the run from anywhere.
Node with_absolute_files(const Node& node, bool (*is_path)(const std::string&)) {
    if (node.kind() == Node::Kind::text) {
        const bool is_file = is_path(node.key) && !node.text().empty();
        return is_file ? Node(Node::Kind::text, node.where, std::filesystem::absolute(node.path()).string()) : node;
    }
    Node result(node.kind(), node.where);
    for (const Node& item : node.kind() == Node::Kind::map ? node.map() : node.list()) {
        Node changed = with_absolute_files(item, is_path);
        changed.key = item.key;
        changed.key_written = item.key_written;
        result.append(std::move(changed));
    }
    return result;
}

/// Replaces the platform's presets by their values, which come before all that is set directly.
std::vector<Override> with_presets_opened(Node& document, const std::vector<Override>& overrides) {
    std::vector<Node> presets;
    if (const Node* own = document["set"].find(platform_preset_key)) {
        presets.push_back(*own);
        Node rest = document["set"];
        rest.erase(platform_preset_key);
        document.put("set", rest);
    }
    for (const Override& change : overrides) {
        if (change.key == platform_preset_key && !change.text.empty()) presets.push_back(value_of(change));
    }
    std::vector<Override> all;
    for (const Node& reference : presets) {
        const Node preset = load_document(FileKind::preset, reference);
        if (preset.find("model"))
            reference.refuse("this preset is for one device; give it to that, with --set COMPONENT.preset=FILE");
        for (const char* group : preset_groups) {
            for (const Node& value : preset[group].map()) all.push_back({value.key, value.text(), value.where});
        }
    }
    std::ranges::copy_if(overrides, std::back_inserter(all),
                         [](const Override& change) { return change.key != platform_preset_key; });
    return all;
}

class Loader {
public:
    Loader(Node document, const std::vector<Override>& overrides)
        : document_(std::move(document)), overrides_(with_presets_opened(document_, overrides)) {
        Variables::renew_budget();
        // The scenario's variables may choose the platform, whose own variables are then defaults.
        platform_ = load_document(FileKind::platform, overridden().expand_reference(document_.require("platform")));
    }

    Scenario load(const std::string& name) const {
        const Variables variables = overridden();
        const auto text = [&](const char* key, const std::string& fallback) {
            return document_[key].kind() == Node::Kind::nothing ? fallback : document_[key].text();
        };
        Scenario scenario{name,
                          text("title", name),
                          text("description", ""),
                          values(overridden()),
                          {},
                          variables.expand(document_["set"]),
                          with_absolute_files(variables.expand(document_["steps"]), names_file),
                          variables.expand(document_["faults"]),
                          variables.expand(document_["expect"]),
                          {}};
        if (count_steps(scenario.steps) > most_steps)
            scenario.steps.refuse(fmt::format("there are more than {} steps; use fewer", group_digits(most_steps)));
        bool hardware_changed = false;
        for (const Override& change : overrides_) {
            if (variables.has(change.key)) continue;
            scenario.set.erase(change.key);
            scenario.set.put(change.key, value_of(change));
            hardware_changed |= !change.key.starts_with("sim.");
        }
        const Node platform = with_files_from(scenario.set);
        scenario.platform = resolve_platform(platform, variables);
        for (const Node& component : platform["components"].map()) {
            if (const Node* preset = component.find("preset"))
                scenario.presets.put(component.key, variables.expand_reference(*preset));
        }
        remote::place_cards(scenario.platform, scenario.set);
        scenario.platform = with_absolute_files(scenario.platform, names_token);
        scenario.set = with_absolute_files(scenario.set, names_token);
        variables.expand_reference(document_["platform"]);
        refuse_idle_variables(variables);
        for (const std::string& variable : variables.names()) {
            if (!variables.was_used(variable)) scenario.idle_variables.push_back(variable);
        }
        add_figures(scenario, document_["published"], {}, {});
        for (PublishedFigure& figure : scenario.published) {
            figure.shortcut.allow(variables.names());
            Node when = figure.when;
            for (const Node& free : figure.shortcut.map()) when.put(free.key, scenario.variables[free.key]);
            figure.applies = !hardware_changed && same_value(values(measured(when)), scenario.variables);
        }
        return scenario;
    }

private:
    /// A variable that nothing uses is harmless, unless the user means it to have an effect.
    void refuse_idle_variables(const Variables& variables) const {
        for (const Override& change : overrides_) {
            if (!variables.has(change.key) || variables.was_used(change.key)) continue;
            value_of(change).refuse(fmt::format(
                "nothing in this file uses the variable '{}', so it would have no effect; set a parameter instead, or "
                "for a result run its scenario",
                change.key));
        }
        constexpr std::size_t shortest_compared = 4;
        for (const Node& idle : document_["vars"].map()) {
            if (variables.was_used(idle.key) || idle.key.size() < shortest_compared) continue;
            for (const std::string& name : variables.names()) {
                const bool is_beside_it = document_["vars"][name].where.file == idle.where.file;
                if (is_beside_it || !variables.was_used(name) || !is_near(idle.key, name)) continue;
                idle.refuse(fmt::format("nothing uses the variable '{}'; did you mean '{}'?", idle.key, name));
            }
        }
    }

    /// A design or a preset is set like a parameter, but is needed before its component is built. Moves them over.
    Node with_files_from(Node& set) const {
        Node platform = platform_;
        Node components = platform["components"];
        for (Node component : platform_["components"].map()) {
            for (const std::string file : {"design", "preset"}) {
                const std::string key = component.key + "." + file;
                if (!set.find(key)) continue;
                component.put(file, set[key]);
                components.put(component.key, component);
                platform.put("components", components);
                set.erase(key);
            }
        }
        return platform;
    }

    Variables defaults() const {
        Variables variables;
        variables.define_all(platform_["vars"]);
        variables.define_all(document_["vars"]);
        return variables;
    }

    Variables overridden() const {
        Variables variables = defaults();
        for (const Override& change : overrides_) {
            if (variables.has(change.key)) variables.define(change.key, value_of(change));
        }
        return variables;
    }

    Variables measured(const Node& when) const {
        Variables variables = defaults();
        when.allow(variables.names());
        variables.define_all(when);
        return variables;
    }

    /// The scenario's own variables come first.
    Node values(const Variables& variables) const {
        Node all;
        for (const Node* vars : {&document_["vars"], &platform_["vars"]}) {
            for (const Node& entry : vars->map()) all.put(entry.key, variables.value(entry.key));
        }
        return all;
    }

    /// An entry with `figures` is a group, whose other keys hold for all that is in it.
    static void add_figures(Scenario& scenario, const Node& list, const Node& shared, const Node& shared_when) {
        for (const Node& written : list.list()) {
            written.allow(
                {"metric", "value", "tolerance", "role", "source", "when", "shortcut", "known_miss", "figures"});
            Node entry = shared;
            Node when = shared_when;
            entry.where = written.where;
            for (const Node& item : written.map()) {
                if (item.key != "when" && item.key != "figures") entry.put(item.key, item);
            }
            for (const Node& item : written["when"].map()) when.put(item.key, item);
            if (const Node* figures = written.find("figures")) {
                add_figures(scenario, *figures, entry, when);
            } else if (scenario.published.size() == most_figures) {
                written.refuse(fmt::format("there are more than {} figures; use fewer", group_digits(most_figures)));
            } else {
                scenario.published.push_back({entry, when, entry["shortcut"], false});
            }
        }
    }

    Node document_;
    Node platform_;
    std::vector<Override> overrides_;
};

/// `described` gives the title.
Scenario load_around(const Node& platform, const Node& described, const std::string& name,
                     const std::vector<Override>& overrides) {
    Node document;
    document.put("platform", platform);
    for (const char* key : {"title", "description"}) {
        if (const Node* text = described.find(key)) document.put(key, *text);
    }
    return Loader(document, overrides).load(name);
}

}  // namespace

Node argument(const std::string& text) { return {Node::Kind::text, {}, text}; }

Scenario load_scenario(const std::string& reference, const std::vector<Override>& overrides) {
    return Loader(load_document(FileKind::scenario, argument(reference)), overrides).load(reference);
}

Scenario load_bare_platform(const Node& platform, const std::vector<Override>& overrides) {
    const Node loaded = load_document(FileKind::platform, platform);
    return load_around(loaded, loaded, platform.text(), overrides);
}

Scenario load_bare_preset(const Node& preset, const std::vector<Override>& overrides) {
    const Node loaded = load_document(FileKind::preset, preset);
    if (const Node* scenario = loaded.find("scenario")) {
        std::vector<Override> all{{platform_preset_key, preset.text()}};
        all.insert(all.end(), overrides.begin(), overrides.end());
        Node document = load_document(FileKind::scenario, *scenario);
        document.put("title", loaded["title"]);
        document.put("description", loaded["description"]);
        return Loader(document, all).load(preset.text());
    }
    Node platform;
    Node& device = platform.put("components", {}).put("device", {});
    device.put("preset", preset);
    device.where = loaded.where;
    return load_around(platform, loaded, preset.text(), overrides);
}

Scenario load_bare_design(const Node& design, const std::vector<Override>& overrides) {
    Node loaded = load_document(FileKind::design, design);
    Node platform;
    platform.put("vars", loaded["vars"]);
    loaded.erase("vars");
    Node& card = platform.put("components", {}).put("card", {});
    card.put("model", argument("alveo"));
    card.put("design", loaded);
    Scenario scenario = load_around(platform, loaded, design.text(), overrides);
    if (const Node* flag = loaded.find("incomplete"))
        scenario.incomplete = located_at(flag->where, [&] { return parse_flag(flag->text()); });
    return scenario;
}

}  // namespace twinbed
