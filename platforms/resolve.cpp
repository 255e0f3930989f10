#include "platforms/resolve.h"

#include <map>
#include <span>

#include <fmt/core.h>

#include "models/core/quantity.h"
#include "models/core/text.h"
#include "platforms/library.h"

namespace twinbed {
namespace {

constexpr std::size_t most_parts = 50'000;  // components, connections and turns of a repeat
constexpr int deepest_design = 8;
constexpr std::size_t most_loop_variables = 16;

/// The values of one loop variable: a list, a range such as 0..3, or a single value.
std::vector<Node> loop_values(const Node& values) {
    if (values.kind() != Node::Kind::text) return values.list();
    const std::size_t dots = values.text().find("..");
    if (dots == std::string::npos) return {values};
    const auto bound = [&](const std::string& text) {
        return located_at(values.where, [&] { return parse_unsigned(text); });
    };
    const std::uint64_t first = bound(values.text().substr(0, dots));
    const std::uint64_t last = bound(values.text().substr(dots + 2));
    if (last < first || last - first >= most_parts) {
        values.refuse(fmt::format("a range goes upwards, and has at most {} values", group_digits(most_parts)));
    }
    std::vector<Node> range;
    for (std::uint64_t step = 0; step <= last - first; ++step) {
        range.emplace_back(Node::Kind::text, values.where, std::to_string(first + step));
    }
    return range;
}

/// The component's own parameters win over the preset's, unless they are the word `preset`.
void apply_preset(Node& component, const Node& reference, const Node& preset) {
    if (preset.find("scenario")) reference.refuse("this preset is for a whole platform; give it with --preset FILE");
    const Node& model = preset.require("model");
    if (!component.find("model")) component.put("model", model);
    if (component["model"].text() != model.text()) {
        reference.refuse(fmt::format("this preset is for the model '{}'; choose one for '{}'", model.text(),
                                     component["model"].text()));
    }
    Variables variables;
    variables.define_all(preset["vars"]);
    Node seen;
    for (const char* group : preset_groups) {
        const Node values = variables.expand(preset[group]);
        for (const Node& value : values.map()) {
            if (seen.find(value.key))
                value.refuse_key(fmt::format("the preset gives '{}' twice; remove one", value.key));
            value.text();
            seen.put(value.key, value);
            const Node* own = component.find(value.key);
            if (!own || own->text() == "preset") component.put(value.key, value);
        }
    }
}

/// What a platform shares with its designs.
struct Shared {
    /// A repeat may name one preset thousands of times.
    const Node& preset(const Node& reference) {
        if (reference.kind() != Node::Kind::text) return written_out = load_document(FileKind::preset, reference);
        Node& known = presets[{reference.path(), reference.text()}];
        if (known.kind() == Node::Kind::nothing) known = load_document(FileKind::preset, reference);
        return known;
    }

    std::size_t parts = 0;
    std::map<std::pair<std::string, std::string>, Node> presets;
    Node written_out;
};

/// Gathers the parts of one platform or design.
class Assembly {
public:
    Assembly(Shared& shared, int depth) : shared_(shared), depth_(depth) {}

    Node resolve(const Node& written, const Variables& variables) {
        add(written, variables);
        Node resolved(Node::Kind::map, written.where);
        for (auto& [name, section] : sections_) resolved.put(name, std::move(section));
        return resolved;
    }

private:
    void add(const Node& written, const Variables& variables) {
        for (const char* section : {"components", "links", "ports"}) {
            for (const Node& entry : written[section].map()) {
                add_named(section, variables.expand(entry.key, entry.where), expand_entry(entry, variables));
            }
        }
        for (const Node& connection : written["connect"].list()) {
            count(connection);
            sections_.try_emplace("connect", Node::Kind::list, connection.where)
                .first->second.append(variables.expand(connection));
        }
        for (const Node& block : written["repeat"].map()) {
            block.allow({"for", "components", "links", "connect", "ports", "repeat"});
            const Node loops = variables.expand(block.require("for"));
            if (loops.map().size() > most_loop_variables)
                loops.refuse(fmt::format("a repeat has at most {} variables; use fewer", most_loop_variables));
            repeat(block, loops.map(), variables);
        }
    }

    void repeat(const Node& block, std::span<const Node> loops, const Variables& variables) {
        if (loops.empty()) return add(block, variables);
        const std::vector<Node> values = loop_values(loops.front());
        count(block, values.size());
        for (const Node& value : values) {
            Variables turn(&variables);
            turn.define(loops.front().key, value);
            repeat(block, loops.subspan(1), turn);
        }
    }

    void add_named(const std::string& section, const std::string& name, Node entry) {
        count(entry);
        const auto [earlier, is_new] = lines_.emplace((section == "ports" ? "port " : "") + name, entry.where.line);
        if (!is_new)
            entry.refuse(
                fmt::format("the name '{}' is already used on line {}; choose another", name, earlier->second));
        entry.key = name;
        Node& entries = sections_.try_emplace(section, Node::Kind::map, entry.where).first->second;
        entries.append(std::move(entry));
    }

    Node expand_entry(const Node& entry, const Variables& variables) {
        if (entry.kind() != Node::Kind::map) return variables.expand(entry);
        Node rest = entry;
        rest.erase("design");
        rest.erase("preset");
        Node component = variables.expand(rest);
        if (const Node* preset = entry.find("preset")) {
            const Node reference = variables.expand_reference(*preset);
            apply_preset(component, reference, shared_.preset(reference));
        }
        if (const Node* design = entry.find("design")) component.put("design", resolve_design(*design, variables));
        return component;
    }

    Node resolve_design(const Node& reference, const Variables& outer) {
        if (depth_ == deepest_design)
            reference.refuse(fmt::format("designs lie more than {} deep; does one contain itself?", deepest_design));
        const Node design = load_document(FileKind::design, outer.expand_reference(reference));
        Variables variables(&outer);
        variables.define_all(design["vars"]);
        return Assembly(shared_, depth_ + 1).resolve(design, variables);
    }

    void count(const Node& part, std::size_t more = 1) {
        if ((shared_.parts += more) <= most_parts) return;
        part.refuse(
            fmt::format("the platform has more than {} components, connections and turns of a repeat; make it smaller",
                        group_digits(most_parts)));
    }

    Shared& shared_;
    int depth_;
    std::map<std::string, Node> sections_;
    std::map<std::string, int> lines_;
};

}  // namespace

Node resolve_platform(const Node& platform, const Variables& variables) {
    Shared shared;
    return Assembly(shared, 0).resolve(platform, variables);
}

}  // namespace twinbed
