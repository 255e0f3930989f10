#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/core/error.h"

namespace twinbed {

/// What the user has set, by parameter path. Each parameter looks itself up as it is constructed, so the members
/// after it can depend on its value.
class Settings {
public:
    struct Entry {
        std::string key;  // a path, which may hold * and ?
        std::string text;
        Location where;
        Location key_where;  // differs if the value came through a variable
        bool used = false;
    };

    /// Of several entries for one parameter, the one added last wins.
    void add(std::string key, std::string text, Location where = {}, Location key_where = {});

    /// Sets whichever parameter is declared first.
    void add_for_first(std::string text, Location where) { add("", std::move(text), std::move(where)); }

    /// The entry for a parameter, or null. Also records that the parameter exists.
    const Entry* claim(const std::string& path);

    /// Throws InputError for the first entry that no parameter has claimed. `also_valid` are further names to suggest.
    void refuse_unclaimed(const std::vector<std::string>& also_valid = {}) const;

private:
    std::deque<Entry> entries_;
    std::unordered_multimap<std::string, std::size_t> plain_;
    std::vector<std::size_t> patterns_;
    std::vector<std::string> parameters_;
};

}  // namespace twinbed
