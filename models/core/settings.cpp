#include "models/core/settings.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed {

void Settings::add(std::string key, std::string text, Location where, Location key_where) {
    if (key.find_first_of("*?") == std::string::npos) {
        plain_.emplace(key, entries_.size());
    } else {
        patterns_.push_back(entries_.size());
    }
    entries_.push_back({std::move(key), std::move(text), std::move(where), std::move(key_where)});
}

const Settings::Entry* Settings::claim(const std::string& path) {
    parameters_.push_back(path);
    std::vector<std::size_t> matches;
    if (const auto first = plain_.find(""); first != plain_.end() && parameters_.size() == 1)
        matches.push_back(first->second);
    for (auto [match, end] = plain_.equal_range(path); match != end; ++match) matches.push_back(match->second);
    for (const std::size_t index : patterns_) {
        if (glob_matches(entries_[index].key, path)) matches.push_back(index);
    }
    for (const std::size_t index : matches) entries_[index].used = true;
    return matches.empty() ? nullptr : &entries_[std::ranges::max(matches)];
}

void Settings::refuse_unclaimed(const std::vector<std::string>& also_valid) const {
    const auto unclaimed = std::ranges::find(entries_, false, &Entry::used);
    if (unclaimed == entries_.end()) return;
    std::vector<std::string> valid = also_valid;
    valid.insert(valid.end(), parameters_.begin(), parameters_.end());
    throw InputError(unclaimed->key_where,
                     fmt::format("there is no parameter '{}'; {}", unclaimed->key, suggest(unclaimed->key, valid)));
}

}  // namespace twinbed
