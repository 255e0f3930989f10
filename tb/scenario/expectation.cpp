#include "tb/scenario/expectation.h"

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"

namespace twinbed {
namespace {

constexpr std::size_t longest_expectation = 500;  // which also bounds the depth of the recursion

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0; }
bool is_plain(const std::optional<Unit>& unit) { return !unit || unit == Unit::count || unit == Unit::ratio; }

/// A number without a unit is taken in the other side's base unit, as result.json gives it.
std::optional<Unit> common_unit(const Operand& a, const Operand& b) {
    if (is_plain(a.unit)) return b.unit;
    if (is_plain(b.unit) || a.unit == b.unit) return a.unit;
    throw InputError(fmt::format("one side is in {} and the other in {}; use the same kind of unit on both",
                                 symbol(*a.unit), symbol(*b.unit)));
}

Operand combine(const Operand& a, char operation, const Operand& b) {
    std::optional<Unit> unit;
    if (operation == '+' || operation == '-') {
        unit = common_unit(a, b);
    } else if (is_plain(b.unit) || (operation == '*' && is_plain(a.unit))) {
        unit = is_plain(b.unit) ? a.unit : b.unit;
    }
    const auto value = [first = a.value, operation, second = b.value]() -> std::optional<double> {
        const std::optional<double> x = first();
        const std::optional<double> y = second();
        if (!x || !y) return std::nullopt;
        switch (operation) {
            case '+': return *x + *y;
            case '-': return *x - *y;
            case '*': return *x * *y;
            default: return *y == 0 ? std::nullopt : std::optional(*x / *y);
        }
    };
    return {value, unit};
}

class Parser {
public:
    Parser(std::string_view text, const std::function<Operand(const std::string&)>& look_up)
        : rest_(text), look_up_(look_up) {
        if (text.size() > longest_expectation)
            throw InputError(fmt::format("an expectation has at most {} characters; split it", longest_expectation));
    }

    Operand sum() {
        Operand result = product();
        while (const char operation = take_one_of("+-")) result = combine(result, operation, product());
        return result;
    }

    std::string comparison() {
        rest_ = trim(rest_);
        for (const std::string_view known : {"==", "!=", "<=", ">=", "<", ">"}) {
            if (rest_.starts_with(known)) return take(known.size());
        }
        throw expected("one of == != < <= > >=");
    }

    void end(const char* wanted) {
        if (!trim(rest_).empty()) throw expected(wanted);
    }

private:
    Operand product() {
        Operand result = factor();
        while (const char operation = take_one_of("*/")) result = combine(result, operation, factor());
        return result;
    }

    Operand factor() {
        if (take_one_of("-")) return combine({[] { return 0.0; }, {}}, '-', factor());
        if (take_one_of("(")) {
            Operand inner = sum();
            if (!take_one_of(")")) throw expected("a closing bracket");
            return inner;
        }
        if (is_digit(at(0)) || at(0) == '.') return number();
        if (!is_letter(at(0))) throw expected("a name or a number");
        const std::string name = take(skip(0, [](char c) {
            return is_letter(c) || is_digit(c) || std::string_view(".-[]").find(c) != std::string_view::npos;
        }));
        if (name == "yes" || name == "true" || name == "no" || name == "false")
            return {[name] { return parse_flag(name) ? 1.0 : 0.0; }, {}};
        return look_up_(name);
    }

    Operand number() {
        const auto is_part = [](char c) { return is_digit(c) || is_letter(c) || c == '.' || c == ',' || c == '%'; };
        std::size_t end = skip(0, is_part);
        const bool signed_exponent = (at(end - 1) == 'e' || at(end - 1) == 'E') && (at(end) == '-' || at(end) == '+');
        if (signed_exponent && at(1) != 'x') end = skip(end + 1, is_part);
        const std::size_t next_word = skip(end, [](char c) { return c == ' '; });
        if (is_letter(at(next_word)) || at(next_word) == '%') end = skip(next_word, is_part);
        if (is_letter(at(end - 1)) && rest_.substr(end).starts_with("/s") && !is_letter(at(end + 2))) end += 2;
        const Measure measure = parse_measure(take(end));
        return {[measure] { return measure.value; }, measure.unit};
    }

    char at(std::size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }

    template <class Predicate>
    std::size_t skip(std::size_t index, Predicate matches) const {
        while (index < rest_.size() && matches(rest_[index])) ++index;
        return index;
    }

    std::string take(std::size_t length) {
        std::string taken(rest_.substr(0, length));
        rest_.remove_prefix(length);
        return taken;
    }

    char take_one_of(std::string_view letters) {
        rest_ = trim(rest_);
        return !rest_.empty() && letters.find(rest_[0]) != std::string_view::npos ? take(1)[0] : '\0';
    }

    InputError expected(const char* what) const {
        return InputError(fmt::format("expected {} {}; write for example 'packets.received == 1000'", what,
                                      rest_.empty() ? "at the end" : fmt::format("at '{}'", trim(rest_))));
    }

    std::string_view rest_;
    const std::function<Operand(const std::string&)>& look_up_;
};

}  // namespace

Operand parse_expression(const std::string& text, const std::function<Operand(const std::string&)>& look_up) {
    Parser parser(text, look_up);
    Operand value = parser.sum();
    parser.end("a value without a comparison");
    return value;
}

Expectation::Expectation(std::string text, const std::function<Operand(const std::string&)>& look_up)
    : text_(std::move(text)) {
    Parser parser(text_, look_up);
    left_ = parser.sum();
    comparison_ = parser.comparison();
    right_ = parser.sum();
    parser.end("the end, after one comparison");
    left_.unit = right_.unit = common_unit(left_, right_);
}

bool Expectation::holds() const {
    const std::optional<double> left = left_.value();
    const std::optional<double> right = right_.value();
    if (!left || !right) return false;
    if (comparison_ == "!=") return *left != *right;
    if (*left == *right) return comparison_.ends_with('=');
    return comparison_.starts_with(*left < *right ? '<' : '>');
}

std::string Expectation::evaluated() const {
    const auto show = [](const Operand& side) {
        const std::optional<double> value = side.value();
        return value ? format_quantity(*value, side.unit.value_or(Unit::ratio), 7) : "(not measured)";
    };
    return fmt::format("{} {} {}", show(left_), comparison_, show(right_));
}

}  // namespace twinbed
