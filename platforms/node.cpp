#include "platforms/node.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/text.h"
#include "platforms/inputs.h"

namespace twinbed {

const std::string& Node::text() const {
    if (kind_ == Kind::nothing) refuse("the value is missing; write one");
    if (kind_ != Kind::text) refuse("write a single value here, not a list or a map");
    return text_;
}

std::filesystem::path Node::path() const {
    return locate_input(where.line > 0 ? std::filesystem::path(where.file).parent_path() : "", text());
}

const std::vector<Node>& Node::list() const {
    if (kind_ != Kind::list && kind_ != Kind::nothing) refuse("write a list here, with '- ' before each item");
    return items_;
}

const std::vector<Node>& Node::map() const {
    if (kind_ != Kind::map && kind_ != Kind::nothing)
        refuse("write 'key: value' pairs here, with a space after each colon");
    return items_;
}

const Node* Node::find(const std::string& wanted) const {
    const auto found = std::ranges::find(map(), wanted, &Node::key);
    return found == items_.end() ? nullptr : &*found;
}

const Node& Node::operator[](const std::string& wanted) const {
    static const Node nothing;
    const Node* found = find(wanted);
    return found ? *found : nothing;
}

const Node& Node::require(const std::string& wanted) const {
    if (const Node* found = find(wanted)) return *found;
    // A misspelling of this very key is the likeliest reason, and says more than its absence.
    for (const Node& entry : items_) {
        if (is_near(entry.key, wanted))
            entry.refuse_key(fmt::format("unknown key '{}'; did you mean '{}'?", entry.key, wanted));
    }
    refuse(fmt::format("'{}' is missing; add it", wanted));
}

void Node::allow(const std::vector<std::string>& keys) const {
    for (const Node& entry : map()) {
        if (std::ranges::find(keys, entry.key) != keys.end()) continue;
        entry.refuse_key(fmt::format("unknown key '{}'; {}", entry.key, suggest(entry.key, keys)));
    }
}

Node& Node::put(const std::string& name, Node value) {
    kind_ = Kind::map;
    value.key = name;
    const auto existing = std::ranges::find(items_, name, &Node::key);
    return existing == items_.end() ? items_.emplace_back(std::move(value)) : *existing = std::move(value);
}

void Node::erase(const std::string& name) {
    std::erase_if(items_, [&](const Node& entry) { return entry.key == name; });
}

}  // namespace twinbed
