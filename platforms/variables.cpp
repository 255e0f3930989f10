#include "platforms/variables.h"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "models/core/quantity.h"
#include "models/core/text.h"

namespace twinbed {
namespace {

constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/// Variables that use each other can double in size at each level, so all expansion draws on one budget.
std::size_t values_expanded = 0;

void spend(const Location& where, std::size_t amount = 1) {
    constexpr std::size_t budget = 1'000'000;
    values_expanded += amount;
    if (values_expanded > budget)
        throw InputError(where, "variables and repeats expand to more than a million values; use fewer");
}

/// A level of lists, maps and references. Together they could go deeper than the stack.
class Level {
public:
    explicit Level(const Location& where) {
        if (depth == deepest)
            throw InputError(where,
                             fmt::format("with its variables, this is nested more than {} deep; flatten it", deepest));
        ++depth;
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --depth; }

private:
    static constexpr int deepest = 256;
    static inline int depth = 0;
};

struct Reference {
    std::string name;
    std::size_t length;
};

/// `text` starts with a dollar sign.
Reference read_reference(std::string_view text, const Location& where) {
    const bool bracketed = text.size() > 1 && (text[1] == '(' || text[1] == '{');
    const std::size_t start = bracketed ? 2 : 1;
    const std::size_t end = std::min(text.find_first_not_of(name_letters, start), text.size());
    const bool closed = !bracketed || (end < text.size() && (text[end] == ')' || text[end] == '}'));
    if (end == start || !closed)
        throw InputError(where, "write $name or $(name) for a variable, and $$ for a dollar sign");
    return {std::string(text.substr(start, end - start)), bracketed ? end + 1 : end};
}

std::optional<Measure> meaning(const std::string& text) {
    try {
        return text.find_first_of("0123456789") == std::string::npos ? Measure{parse_flag(text) ? 1.0 : 0.0, {}}
                                                                     : parse_measure(text);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

bool same_text(const std::string& a, const std::string& b) {
    const auto first = meaning(a);
    const auto second = meaning(b);
    return first && second ? first->value == second->value : lower_case(a) == lower_case(b);
}

}  // namespace

void Variables::renew_budget() { values_expanded = 0; }

bool same_value(const Node& a, const Node& b) {
    if (a.kind() != b.kind()) return false;
    if (a.kind() == Node::Kind::text) return same_text(a.text(), b.text());
    if (a.kind() == Node::Kind::map) return std::ranges::equal(a.map(), b.map(), same_value);
    return std::ranges::equal(a.list(), b.list(), same_value);
}

void Variables::define(const std::string& name, const Node& value) {
    constexpr std::size_t most_variables = 1000;
    if (name.find_first_not_of(name_letters) != std::string::npos) {
        value.refuse(fmt::format(
            "'{}' cannot name a variable; use letters, digits and _, and put parameters under 'set'", name));
    }
    if (definitions_.map().size() == most_variables && !has(name))
        value.refuse("there are more than 1,000 variables; use fewer");
    definitions_.put(name, value);
}

void Variables::define_all(const Node& vars) {
    for (const Node& entry : vars.map()) define(entry.key, entry);
}

std::vector<std::string> Variables::names() const {
    std::vector<std::string> all = outer_ ? outer_->names() : std::vector<std::string>{};
    for (const Node& entry : definitions_.map()) all.push_back(entry.key);
    return all;
}

Node Variables::value(const std::string& name, const Location& used_at) const {
    const Node* definition = definitions_.find(name);
    const bool in_cycle = std::ranges::find(evaluating_, name) != evaluating_.end();
    if (!definition || in_cycle) {
        // A design's `interfaces: $interfaces` means the variable outside it.
        for (const Variables* scope = outer_; scope; scope = scope->outer_) {
            if (scope->has(name)) return scope->value(name, used_at);
        }
        if (definition) definition->refuse(fmt::format("the variable '{}' depends on itself; give it a value", name));
        throw InputError(used_at, fmt::format("there is no variable '{}' (a dollar sign itself is $$); {}", name,
                                              suggest(name, names())));
    }
    used_.insert(name);
    evaluating_.push_back(name);
    Node result = evaluate(*definition);
    evaluating_.pop_back();
    return result;
}

Node Variables::evaluate(const Node& definition) const {
    const Node* by = definition.kind() == Node::Kind::map ? definition.find("by") : nullptr;
    if (!by) return expand(definition);
    const Level level(definition.where);
    const Node selector = value(by->text(), by->where);
    std::vector<std::string> choices;
    for (const Node& row : definition.map()) {
        if (&row == by) continue;
        const bool fits_no_text = row.key == "empty" && selector.text().empty();
        if (row.key == "else" || fits_no_text || same_text(row.key, selector.text())) return evaluate(row);
        choices.push_back(row.key);
    }
    selector.refuse(
        fmt::format("{} cannot be '{}'; choose from: {}", by->text(), selector.text(), join(choices, ", ")));
}

std::string Variables::expand(const std::string& text, const Location& where) const {
    std::string result;
    std::string_view rest = text;
    for (std::size_t at = rest.find('$'); at != std::string_view::npos; at = rest.find('$')) {
        result += rest.substr(0, at);
        rest.remove_prefix(at);
        const bool escaped = rest.starts_with("$$");
        const Reference reference = escaped ? Reference{"", 2} : read_reference(rest, where);
        result += escaped ? "$" : value(reference.name, where).text();
        rest.remove_prefix(reference.length);
    }
    spend(where, (result.size() + rest.size()) / 100);
    return result.append(rest);
}

Node Variables::expand(const Node& node) const {
    const Level level(node.where);
    spend(node.where);
    if (node.kind() == Node::Kind::text) {
        const std::string& text = node.text();
        if (text.starts_with('$') && !text.starts_with("$$")) {
            const Reference reference = read_reference(text, node.where);
            if (reference.length == text.size()) return value(reference.name, node.where);
        }
        return {Node::Kind::text, node.where, expand(text, node.where)};
    }
    Node result(node.kind(), node.where);
    for (const Node& item : node.kind() == Node::Kind::map ? node.map() : node.list()) {
        Node expanded = expand(item);
        expanded.key = expand(item.key, item.where);
        if (expanded.where != item.where) expanded.key_written = item.where;
        result.append(std::move(expanded));
    }
    return result;
}

Node Variables::expand_reference(const Node& reference) const {
    if (reference.kind() != Node::Kind::map) return expand(reference);
    Node result = reference;
    if (const Node* parent = reference.find("extends")) result.put("extends", expand(*parent));
    return result;
}

}  // namespace twinbed
