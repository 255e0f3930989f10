#include "models/core/text.h"

#include <algorithm>
#include <numeric>

#include <fnmatch.h>

namespace twinbed {
namespace {

std::size_t edit_distance(std::string_view first, std::string_view second) {
    constexpr std::size_t longest_compared = 200;
    const std::string a = lower_case(first.substr(0, longest_compared));
    const std::string b = lower_case(second.substr(0, longest_compared));
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string result;
    for (const std::string& part : parts) {
        if (&part != parts.data()) result += separator;
        result += part;
    }
    return result;
}

std::string printable(std::string_view text) {
    std::string plain(text);
    std::ranges::replace(plain, '\t', ' ');
    std::ranges::replace_if(
        plain, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return plain;
}

std::string group_digits(std::int64_t number) {
    std::string text = std::to_string(number);
    const int sign = number < 0 ? 1 : 0;
    for (int at = static_cast<int>(text.size()) - 3; at > sign; at -= 3) text.insert(at, ",");
    return text;
}

bool glob_matches(const std::string& pattern, const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool is_near(std::string_view name, std::string_view valid) {
    return edit_distance(name, valid) <= std::max<std::size_t>(2, name.size() / 3);
}

std::string suggest(std::string_view name, const std::vector<std::string>& valid) {
    constexpr std::size_t most_listed = 12;
    if (valid.empty()) return "there is none to choose from";
    const std::string& nearest =
        *std::ranges::min_element(valid, {}, [&](const std::string& other) { return edit_distance(name, other); });
    if (is_near(name, nearest)) return "did you mean '" + nearest + "'?";
    if (valid.size() <= most_listed) return "choose from: " + join(valid, ", ");
    const auto longer = std::ranges::find_if(valid, [&](const std::string& other) { return other.starts_with(name); });
    return "did you mean '" + (longer == valid.end() ? nearest : *longer) + "'?";
}

}  // namespace twinbed
