#include "tb/explore/values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"

namespace twinbed::explore {
namespace {

constexpr double rounding_slack = 1e-9;  // so that 0.1..0.3:0.1 reaches its end

struct Amount {
    double number;
    std::string suffix;
    bool has_point;
};

std::optional<Amount> amount_in(std::string_view written) {
    const std::string text(trim(written));
    for (std::size_t length = std::min<std::size_t>(text.size(), 40); length > 0; --length) {
        const std::string digits = text.substr(0, length);
        const std::optional<Measure> number = measure_in(digits);
        if (number && !number->unit)
            return Amount{number->value, std::string(trim(text.substr(length))), digits.find('.') != std::string::npos};
    }
    return std::nullopt;
}

std::optional<Unit> unit_of_suffix(const std::string& suffix) {
    return measure_in("1" + suffix).value_or(Measure{}).unit;
}

/// A bare size is in bytes. Any other bare number takes the suffix of the others, if they agree on one.
void lend_suffix(std::vector<Amount>& amounts) {
    const auto lender = std::ranges::find_if(amounts, [](const Amount& one) { return !one.suffix.empty(); });
    if (lender == amounts.end()) return;
    const std::string suffix = lender->suffix;
    const bool agree =
        std::ranges::all_of(amounts, [&](const Amount& one) { return one.suffix.empty() || one.suffix == suffix; });
    for (Amount& amount : amounts) {
        if (!amount.suffix.empty()) continue;
        const bool is_size = unit_of_suffix(suffix) == Unit::size;
        if (!is_size && !agree && amount.number != 0) throw InputError("give each number of this range its unit");
        amount.suffix = is_size ? "B" : suffix;
    }
}

void use_smallest_suffix(std::vector<Amount>& amounts) {
    const std::string some = amounts.front().suffix;
    if (std::ranges::all_of(amounts, [&](const Amount& one) { return one.suffix == some; })) return;
    const auto scale = [&](const Amount& one) {
        if (!unit_of_suffix(some) || unit_of_suffix(one.suffix) != unit_of_suffix(some))
            throw InputError(fmt::format("'{}' and '{}' do not go together; use one unit", some,
                                         (one.suffix == some ? amounts[1] : one).suffix));
        return parse_measure("1" + one.suffix).value;
    };
    const Amount smallest = std::ranges::min(amounts, {}, scale);
    for (Amount& amount : amounts)
        amount = {round_to_digits(amount.number * scale(amount) / scale(smallest), 15), smallest.suffix, false};
}

}  // namespace

std::optional<Measure> measure_in(const std::string& text) {
    if (text.find_first_of("0123456789") == std::string::npos) return std::nullopt;
    try {
        return parse_measure(text);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::optional<double> number_in(const std::string& text) {
    if (const std::optional<Measure> measure = measure_in(text)) return measure->value;
    try {
        return parse_flag(text) ? 1 : 0;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::string canonical(const std::string& text) {
    const std::optional<double> number = number_in(text);
    return number ? fmt::format("{:.15g}", *number) : lower_case(text);
}

double round_to_digits(double value, int digits) {
    return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

std::string setting_text(double value, Unit unit) {
    if (unit == Unit::size && std::fmod(value, 1024) != 0) return fmt::format("{:.0f}", value);
    return replace_all(format_exactly(value, unit), " ", "");
}

std::optional<Range> Range::parse(const std::string& text, bool fractional) {
    const std::size_t dots = text.find("..");
    const std::optional<Amount> from = amount_in(text.substr(0, dots));
    if (dots == std::string::npos || !from || from->suffix.ends_with('/')) return std::nullopt;
    const std::size_t colon = std::min(text.find(':', dots), text.size());
    const std::optional<Amount> to = amount_in(text.substr(dots + 2, colon - dots - 2));
    if (!to || text[dots + 2] == '.' || to->suffix.find("..") != std::string::npos)
        throw InputError(fmt::format("'{}' is no range; write FROM..TO:STEP, such as 64..1472:64", text));

    Range range;
    std::vector<Amount> amounts{*from, *to};
    if (colon < text.size()) range.read_spacing(lower_case(trim(text.substr(colon + 1))));
    if (range.spacing_ == Spacing::step) amounts.push_back(*amount_in(text.substr(colon + 1)));
    lend_suffix(amounts);
    const std::optional<Unit> unit = unit_of_suffix(amounts[0].suffix);
    const bool picks_its_own = range.is_open() || range.spacing_ == Spacing::count;
    if (unit == Unit::size && picks_its_own) amounts.push_back({1, "B", false});
    use_smallest_suffix(amounts);

    range.from_ = amounts[0].number;
    range.to_ = amounts[1].number;
    if (range.spacing_ == Spacing::step) range.by_ = std::abs(amounts[2].number);
    range.suffix_ = amounts[0].suffix == "B" ? "" : amounts[0].suffix;
    const auto is_whole = [](const Amount& one) { return !one.has_point && one.number == std::round(one.number); };
    const bool counts = unit ? unit == Unit::size || unit == Unit::cycles : !fractional;
    range.whole_ = counts && std::ranges::all_of(amounts, is_whole);
    if (range.logarithmic_ && (range.from_ <= 0 || range.to_ <= 0))
        throw InputError("both ends of a logarithmic range must be above 0");
    return range;
}

void Range::read_spacing(const std::string& word) {
    const auto number_after = [&](std::size_t length) { return number_in(word.substr(length)).value_or(0); };
    logarithmic_ = true;
    if (word == "log") return;
    if (word.starts_with("log")) {
        spacing_ = Spacing::count;
        by_ = number_after(3);
        if (by_ < 2 || by_ != std::round(by_)) throw InputError("after 'log', write how many values, from 2: log10");
    } else if (word.starts_with('x') || word.starts_with('*')) {
        spacing_ = Spacing::factor;
        by_ = number_after(1);
        if (by_ <= 1) throw InputError("write a factor above 1, such as x2");
    } else {
        logarithmic_ = false;
        spacing_ = Spacing::step;
        if (amount_in(word).value_or(Amount{}).number == 0)
            throw InputError(
                "after the colon, write a step other than 0, a factor such as x2, or log10 for ten values");
    }
}

double Range::count() const {
    if (is_open() && logarithmic_) throw InputError("say how many values, as in log10, or add --samples");
    if (is_open() && !whole_ && (!suffix_.empty() || from_ != std::round(from_) || to_ != std::round(to_)))
        throw InputError("this range needs a step; write FROM..TO:STEP, or add --samples");
    if (spacing_ == Spacing::count) return by_;
    const double steps = logarithmic_ ? std::log(to_ / from_) / std::log(by_) : (to_ - from_) / by_;
    return std::floor(std::abs(steps) + rounding_slack) + 1;
}

std::vector<std::string> Range::values() const {
    constexpr int spread_digits = 5;
    const auto size = static_cast<std::size_t>(count());
    std::vector<std::string> all;
    for (std::size_t index = 0; index < size; ++index) {
        const auto steps = static_cast<double>(index) * (to_ < from_ ? -1 : 1);
        if (spacing_ == Spacing::count) {
            all.push_back(at(std::abs(steps) / (by_ - 1), spread_digits));
        } else {
            const double value = logarithmic_ ? from_ * std::pow(by_, steps) : from_ + steps * by_;
            all.push_back(text(!logarithmic_ && std::abs(value) < by_ * rounding_slack ? 0 : value));
        }
    }
    all.erase(std::unique(all.begin(), all.end()), all.end());  // rounding may have joined neighbours
    return all;
}

std::vector<std::string> Range::steps_to_search() const {
    constexpr double fewest_steps = 500;
    constexpr double most_whole_steps = 100'000;
    const double span = std::abs(to_ - from_);
    Range fine = *this;
    if (is_open() && span > 0) {
        const double round_step = std::pow(10, std::floor(std::log10(span / fewest_steps)));
        fine.spacing_ = logarithmic_ ? Spacing::count : Spacing::step;
        fine.by_ = logarithmic_ ? 2 * fewest_steps : whole_ && span <= most_whole_steps ? 1 : round_step;
    }
    std::vector<std::string> all = span > 0 ? fine.values() : std::vector{first()};
    if (all.back() != last()) all.push_back(last());
    return all;
}

std::string Range::at(double part, int digits) const {
    if (part <= 0 || part >= 1) return part <= 0 ? first() : last();
    const double low = std::min(from_, to_);
    const double high = std::max(from_, to_);
    if (whole_ && !logarithmic_) return text(low + std::floor(part * (high - low + 1)));
    const double value = logarithmic_ ? from_ * std::pow(to_ / from_, part) : from_ + part * (to_ - from_);
    return text(whole_ ? value : std::clamp(round_to_digits(value, digits), low, high));
}

std::string Range::text(double value) const {
    const bool in_bytes = unit_of_suffix(suffix_) == Unit::size;
    if (in_bytes) return setting_text(std::round(value * parse_measure("1" + suffix_).value), Unit::size);
    return (whole_ ? fmt::format("{:.0f}", value) : fmt::format("{:.12g}", value)) + suffix_;
}

std::vector<Item> split_items(const std::string& text) {
    std::vector<Item> items(1);
    int depth = 0;
    bool quoted = false;
    char previous = 0;
    for (const char letter : text) {
        const bool is_doubled = std::exchange(previous, letter) == '"' && !quoted;
        if (letter == '"' && depth == 0) {
            if (is_doubled) items.back().text += letter;
            quoted = !quoted;
            items.back().literal = true;
        } else if (letter == ',' && depth == 0 && !quoted) {
            items.emplace_back();
        } else {
            if (!quoted) depth += (letter == '[' ? 1 : 0) - (letter == ']' ? 1 : 0);
            items.back().text += letter;
        }
    }
    if (quoted || depth != 0) throw InputError("a quote or a bracket is not closed");
    for (Item& item : items) item.text = std::string(trim(item.text));
    return items;
}

}  // namespace twinbed::explore
