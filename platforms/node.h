#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/core/error.h"

namespace twinbed {

/// A piece of a YAML file that remembers where it was written. Its accessors throw an InputError that says so.
class Node {
public:
    enum class Kind { nothing, text, list, map };

    Node() = default;
    Node(Kind kind, Location where, std::string text = {})
        : where(std::move(where)), kind_(kind), text_(std::move(text)) {}

    Location where;
    std::string key;  ///< under which it stands in its map

    /// Where its key stands, if the value came from elsewhere through a variable.
    std::optional<Location> key_written;
    const Location& key_location() const { return key_written ? *key_written : where; }
    [[noreturn]] void refuse_key(const std::string& message) const { throw InputError(key_location(), message); }

    Kind kind() const { return kind_; }
    const std::string& text() const;

    /// The text as a path: relative to the file that holds it, or for an option to the working directory.
    std::filesystem::path path() const;

    /// An empty node serves as an empty list and as an empty map.
    const std::vector<Node>& list() const;
    const std::vector<Node>& map() const;

    const Node* find(const std::string& wanted) const;

    /// The entry, or an empty node.
    const Node& operator[](const std::string& wanted) const;
    const Node& require(const std::string& wanted) const;

    /// Refuses any other key.
    void allow(const std::vector<std::string>& keys) const;

    void append(Node item) { items_.push_back(std::move(item)); }

    /// Adds an entry to a map, or replaces it.
    Node& put(const std::string& name, Node value);
    void erase(const std::string& name);

    [[noreturn]] void refuse(const std::string& message) const { throw InputError(where, message); }

private:
    Kind kind_ = Kind::nothing;
    std::string text_;
    std::vector<Node> items_;
};

}  // namespace twinbed
