#pragma once

#include <set>

#include "platforms/node.h"

namespace twinbed {

/// The `vars` of a file. Text refers to one as $name or $(name); $$ is a dollar sign.
class Variables {
public:
    Variables() = default;

    /// Starts a scope whose own variables hide those of `outer`, which must outlive it.
    explicit Variables(const Variables* outer) : outer_(outer) {}

    /// All scopes share a limit on the values that they expand, which each scenario has anew.
    static void renew_budget();

    /// A value may refer to other variables, or be a table such as {by: revision, 2021: 292 MHz, else: 300 MHz}.
    void define(const std::string& name, const Node& value);
    void define_all(const Node& vars);

    bool has(const std::string& name) const { return definitions_.find(name) != nullptr; }
    bool was_used(const std::string& name) const { return used_.contains(name); }
    std::vector<std::string> names() const;
    Node value(const std::string& name, const Location& used_at = {}) const;

    /// Replaces each reference in keys and values. A value that is just one reference becomes the variable's value,
    /// along with its location, so that an error points to where the value was written.
    Node expand(const Node& node) const;
    std::string expand(const std::string& text, const Location& where) const;

    /// Expands only the file's name in what load_document() takes; the rest may use that file's own variables.
    Node expand_reference(const Node& reference) const;

private:
    Node evaluate(const Node& definition) const;

    const Variables* outer_ = nullptr;
    Node definitions_;
    mutable std::vector<std::string> evaluating_;
    mutable std::set<std::string> used_;
};

/// Whether two values mean the same, as "1e6" and "1_000_000" do.
bool same_value(const Node& a, const Node& b);

}  // namespace twinbed
