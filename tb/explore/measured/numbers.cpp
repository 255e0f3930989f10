#include "tb/explore/measured/numbers.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "tb/explore/values.h"
#include "tb/os/text_file.h"

namespace twinbed::explore {
namespace {

bool has_digit_at(std::string_view text, std::size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

bool is_grouped_by(std::string_view whole, char mark) {
    const std::vector<std::string> groups = split_at(whole.substr(whole.starts_with('-') ? 1 : 0), {&mark, 1});
    return !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
           std::all_of(groups.begin() + 1, groups.end(), [](const std::string& group) { return group.size() == 3; });
}

std::string usual_spelling(const std::string& text) {
    static const std::map<std::string, std::string> spellings{
        {"sec", "s"},          {"secs", "s"},       {"seconds", "s"},       {"msec", "ms"},    {"milliseconds", "ms"},
        {"usec", "us"},        {"\u00b5sec", "us"}, {"microseconds", "us"}, {"\u039cs", "us"}, {"nsec", "ns"},
        {"nanoseconds", "ns"}, {"iops", "/s"},      {"1/s", "/s"},          {"kiops", "k/s"},  {"miops", "M/s"},
        {"metres", "m"},       {"meters", "m"},     {"bytes/s", "B/s"},     {"percent", "%"}};
    const auto found = spellings.find(lower_case(text));
    if (found != spellings.end()) return found->second;
    return text.ends_with("Bps") ? replace_all(text, "Bps", "B/s") : replace_all(text, "/sec", "/s");
}

/// In "gb/s" and "GB/S" the letter's case cannot tell bits from bytes, so they are what the column has.
std::string with_case_for(const std::string& text, Unit wanted) {
    const bool has_upper = std::ranges::any_of(text, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
    const bool has_lower = std::ranges::any_of(text, [](char letter) { return letter >= 'a' && letter <= 'z'; });
    const std::string lower = lower_case(text);
    if ((has_upper && has_lower) || lower.find("bit") != std::string::npos || lower.ends_with("bps"))
        return lower.ends_with("bps") ? lower : text;
    return wanted == Unit::bit_rate ? lower : replace_all(lower, "b", "B");
}

std::optional<TypedUnit> plain_unit(const std::string& text) {
    static const std::map<std::string, double> factors{
        {"k", 1e3}, {"thousands", 1e3}, {"millions", 1e6}, {"count", 1},  {"#", 1},    {"-", 1},
        {"n", 1},   {"x", 1},           {"packets", 1},    {"frames", 1}, {"jobs", 1}, {"instructions", 1}};
    if (text == "M") return TypedUnit{"", 1e6};
    const auto found = factors.find(lower_case(text));
    return found == factors.end() ? std::nullopt : std::optional(TypedUnit{"", found->second});
}

}  // namespace

std::optional<Typed> Typed::parse(const std::string& cell) {
    // A spreadsheet's apostrophe marks text, and the Swiss one thousands.
    const std::string text = replace_all(replace_all(cell, "\u2019", "'"), "_", "'");
    Typed typed;
    std::size_t at = text.starts_with('\'') || text.starts_with('+') ? 1 : 0;
    if (text.compare(at, 1, "-") == 0) typed.digits += text[at++];
    for (; at < text.size(); ++at) {
        const bool splits_thousands = (text[at] == ' ' || text[at] == '\'') && has_digit_at(text, at - 1) &&
                                      has_digit_at(text, at + 1) && has_digit_at(text, at + 2) &&
                                      has_digit_at(text, at + 3) && !has_digit_at(text, at + 4);
        if (splits_thousands) continue;
        if (!has_digit_at(text, at) && text[at] != '.' && text[at] != ',') break;
        typed.digits += text[at];
    }
    if (typed.digits.find_first_of("0123456789") == std::string::npos) return std::nullopt;
    if (at < text.size() && (text[at] == 'e' || text[at] == 'E')) {
        std::size_t end = at + (text.find_first_of("+-", at) == at + 1 ? 2 : 1);
        const bool is_exponent = has_digit_at(text, end);
        while (has_digit_at(text, end)) ++end;
        if (is_exponent) typed.exponent = text.substr(at, end - at);
        if (is_exponent) at = end;
    }
    typed.unit = trim(std::string_view(text).substr(at));
    return typed;
}

bool Typed::is_ambiguous() const {
    const std::size_t mark = digits.find_first_of(".,");
    return mark != std::string::npos && mark == digits.find_last_of(".,") && exponent.empty() &&
           is_grouped_by(digits, digits[mark]);
}

char Typed::decimal_mark() const {
    const std::size_t last = digits.find_last_of(".,");
    if (last == std::string::npos || is_ambiguous()) return 0;
    if (digits.find(digits[last]) == last) return digits[last];
    return digits[last] == '.' ? ',' : '.';
}

std::string Typed::plain(char mark) const {
    const char thousands = mark == '.' ? ',' : '.';
    const std::size_t point = std::min(digits.find(mark), digits.size());
    const std::string whole = digits.substr(0, point);
    const std::string fraction = digits.substr(std::min(point + 1, digits.size()));
    if (fraction.find_first_of(".,") != std::string::npos ||
        (whole.find(thousands) != std::string::npos && !is_grouped_by(whole, thousands))) {
        throw InputError(fmt::format(
            "'{}' is no number if the decimal mark is '{}', as it is for the others; write them alike", digits, mark));
    }
    return replace_all(whole, {&thousands, 1}, "") + (fraction.empty() ? "" : "." + fraction) + exponent;
}

std::optional<TypedUnit> TypedUnit::parse(const std::string& text, Unit wanted) {
    if (text.empty()) return TypedUnit{std::string(symbol(wanted))};
    const bool is_plain = symbol(wanted).empty();
    const std::string suffix = with_case_for(usual_spelling(text), wanted);
    const std::optional<Unit> unit = measure_in("1 " + suffix).value_or(Measure{}).unit;
    // A bare number may also be a size or cycles.
    if (unit == wanted || (is_plain && (unit == Unit::ratio || unit == Unit::cycles || unit == Unit::size)))
        return TypedUnit{suffix};
    if (unit == Unit::byte_rate && wanted == Unit::bit_rate) return TypedUnit{suffix, 8};
    if (unit == Unit::bit_rate && wanted == Unit::byte_rate) return TypedUnit{suffix, 1.0 / 8};
    return is_plain || wanted == Unit::rate || wanted == Unit::cycles ? plain_unit(text) : std::nullopt;
}

double TypedUnit::value_of(const std::string& number) const {
    return parse_measure(number + " " + suffix).value * factor;
}

bool says_nothing(const std::string& cell) {
    constexpr auto words = std::to_array<std::string_view>(
        {"", "-", "--", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "\u2013", "\u2014"});
    return std::ranges::count(words, lower_case(cell)) > 0;
}

}  // namespace twinbed::explore
