#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace twinbed {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Text from a file, with a ? for each byte that is not printable ASCII.
std::string printable(std::string_view text);

/// 1048576 becomes "1,048,576".
std::string group_digits(std::int64_t number);

/// Shell-style matching, in which * also matches dots and slashes.
bool glob_matches(const std::string& pattern, const std::string& text);

/// Whether `name` looks like a misspelling of `valid`.
bool is_near(std::string_view name, std::string_view valid);

/// The end of a message about an unknown name: the nearest valid one, or the choices where none is near.
std::string suggest(std::string_view name, const std::vector<std::string>& valid);

}  // namespace twinbed
