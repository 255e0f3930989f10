#include "tb/workloads/fio/values.h"

#include <charconv>
#include <cmath>
#include <map>
#include <string>
#include <system_error>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "tb/os/text_file.h"

namespace twinbed::fio {
namespace {

std::string plain_spelling(std::string_view text) {
    std::string plain = lower_case(text);
    for (const std::string_view micro : {"\u00b5", "\u03bc", "\xB5"}) plain = replace_all(plain, micro, "u");
    return replace_all(plain, "\u00a0", " ");
}

/// Evaluates + - * / % ^ and brackets over whole numbers with suffixes. A long double holds 64 bits exactly.
class Arithmetic {
public:
    /// With a `unit`, suffixes are those of time, and the result is in that unit.
    Arithmetic(std::string_view text, int kb_base, Time unit)
        : whole_(text), lower_(plain_spelling(text)), rest_(lower_), kb_base_(kb_base), unit_(unit) {}

    long double evaluate() {
        const long double value = sum();
        if (!trim(rest_).empty()) fail();
        if (!(std::fabs(value) <= largest_number))
            throw InputError(excerpt(whole_) + " is too large; use a smaller number");
        return value;
    }

private:
    long double sum() {
        long double value = product();
        while (const char sign = take("+-")) value += sign == '+' ? product() : -product();
        return value;
    }

    long double product() {
        long double value = power();
        while (const char sign = take("*/%")) {
            const long double other = power();
            if (sign == '*') {
                value *= other;
            } else if (other == 0) {
                throw InputError(excerpt(whole_) + " divides by zero; correct it");
            } else {
                value = sign == '/' ? value / other : std::fmod(value, other);
            }
        }
        return value;
    }

    long double power() {
        long double value = term();
        while (take("^")) value = std::pow(value, term());
        return value;
    }

    long double term() {
        if (++terms_ > 100) fail();  // which bounds the recursion
        if (take("-")) return -term();
        if (!take("(")) return number();
        const long double value = sum();
        if (!take(")")) fail();
        return value;
    }

    long double number() {
        const bool hex = rest_.starts_with("0x");
        if (hex) rest_.remove_prefix(2);
        std::uint64_t digits = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), digits, hex ? 16 : 10);
        if (error == std::errc::result_out_of_range)
            throw InputError(excerpt(whole_) + " is too large; use a smaller number");
        if (error != std::errc{}) fail();
        rest_ = trim(rest_.substr(end - rest_.data()));
        const std::string_view suffix = rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
        rest_.remove_prefix(suffix.size());
        if (suffix.empty()) return digits;
        return digits * (unit_ > Time{} ? time_factor(suffix) : size_factor(suffix));
    }

    long double size_factor(std::string_view suffix) const {
        if (suffix == "b") return 1;
        const std::size_t exponent = std::string_view("kmgtp").find(suffix[0]);
        suffix.remove_prefix(1);
        if (exponent == std::string_view::npos || !(suffix.empty() || suffix == "b" || suffix == "i" || suffix == "ib"))
            fail();
        const int other_base = kb_base_ == 1024 ? 1000 : 1024;
        return std::pow(suffix == "ib" ? other_base : kb_base_, exponent + 1);
    }

    long double time_factor(std::string_view suffix) const {
        static const std::map<std::string_view, Time> units{{"us", 1_us},  {"usec", 1_us}, {"ms", 1_ms}, {"msec", 1_ms},
                                                            {"s", 1_s},    {"sec", 1_s},   {"m", 60_s},  {"min", 60_s},
                                                            {"h", 3600_s}, {"d", 86'400_s}};
        if (!units.contains(suffix)) fail();
        return static_cast<long double>(units.at(suffix).ps) / unit_.ps;
    }

    /// Returns 0 if none of them is next.
    char take(std::string_view signs) {
        rest_ = trim(rest_);
        if (rest_.empty() || signs.find(rest_[0]) == std::string_view::npos) return 0;
        const char sign = rest_[0];
        rest_.remove_prefix(1);
        return sign;
    }

    [[noreturn]] void fail() const {
        if (rest_.starts_with(',') || rest_.starts_with('.')) {
            throw InputError(fmt::format("fio takes no decimals or marks for thousands, as in {}; write {}",
                                         excerpt(whole_), unit_ > Time{} ? "1500ms for 1.5 s" : "1536m for 1.5g"));
        }
        throw InputError(fmt::format("cannot read {}; write a whole number, such as {}", excerpt(whole_),
                                     unit_ > Time{} ? "30s, 1500ms or 200us" : "32, 4k or 1536m"));
    }

    std::string_view whole_;
    std::string lower_;
    std::string_view rest_;
    int kb_base_;
    Time unit_;
    int terms_ = 0;
};

}  // namespace

std::int64_t parse_amount(std::string_view text, int kb_base) {
    return static_cast<std::int64_t>(Arithmetic(text, kb_base, {}).evaluate());
}

Time parse_span(std::string_view text, Time unit) {
    const long double ps = Arithmetic(text, 0, unit).evaluate() * unit.ps;
    if (ps < 0 || ps > longest_run.ps) throw InputError(excerpt(text) + " is out of range; give 0 to 30 days");
    return {std::llround(ps)};
}

double parse_decimal(std::string_view text, double least, double most) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || !(value >= least && value <= most)) {
        throw InputError(fmt::format("cannot use {}; give a number from {} to {}", excerpt(text), least, most));
    }
    return value;
}

std::optional<double> parse_percentage(std::string_view text) {
    if (!text.ends_with('%')) return std::nullopt;
    return parse_decimal(trim(text.substr(0, text.size() - 1)), 0, 10'000);
}

}  // namespace twinbed::fio
