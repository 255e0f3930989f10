#include "models/core/quantity.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"

namespace twinbed {
namespace {

struct Suffix {
    std::string_view text;
    Unit unit;
    int exponent;        // of ten; applied to the digits as text, so that "1.1 us" is rounded only once
    double factor = 1;   // a power of two
    bool shown = false;  // whether output may use it
};

constexpr double kibi = 1024;
constexpr auto suffixes = std::to_array<Suffix>({
    {"ps", Unit::time, -12, 1, true},
    {"ns", Unit::time, -9, 1, true},
    {"us", Unit::time, -6, 1, true},
    {"ms", Unit::time, -3, 1, true},
    {"s", Unit::time, 0, 1, true},
    {"nsec", Unit::time, -9},
    {"usec", Unit::time, -6},
    {"msec", Unit::time, -3},
    {"sec", Unit::time, 0},
    {"Hz", Unit::frequency, 0, 1, true},
    {"kHz", Unit::frequency, 3, 1, true},
    {"MHz", Unit::frequency, 6, 1, true},
    {"GHz", Unit::frequency, 9, 1, true},
    {"B", Unit::size, 0, 1, true},
    {"byte", Unit::size, 0},
    {"bytes", Unit::size, 0},
    {"kB", Unit::size, 3},
    {"MB", Unit::size, 6},
    {"GB", Unit::size, 9},
    {"TB", Unit::size, 12},
    {"KiB", Unit::size, 0, kibi, true},
    {"MiB", Unit::size, 0, kibi* kibi, true},
    {"GiB", Unit::size, 0, kibi* kibi* kibi, true},
    {"TiB", Unit::size, 0, kibi* kibi* kibi* kibi, true},
    {"mm", Unit::length, -3},
    {"cm", Unit::length, -2},
    {"m", Unit::length, 0, 1, true},
    {"km", Unit::length, 3, 1, true},
    {"b/s", Unit::bit_rate, 0, 1, true},
    {"kb/s", Unit::bit_rate, 3, 1, true},
    {"Mb/s", Unit::bit_rate, 6, 1, true},
    {"Gb/s", Unit::bit_rate, 9, 1, true},
    {"Tb/s", Unit::bit_rate, 12, 1, true},
    {"bit/s", Unit::bit_rate, 0},
    {"kbit/s", Unit::bit_rate, 3},
    {"Mbit/s", Unit::bit_rate, 6},
    {"Gbit/s", Unit::bit_rate, 9},
    {"bps", Unit::bit_rate, 0},
    {"kbps", Unit::bit_rate, 3},
    {"Mbps", Unit::bit_rate, 6},
    {"Gbps", Unit::bit_rate, 9},
    {"B/s", Unit::byte_rate, 0, 1, true},
    {"kB/s", Unit::byte_rate, 3, 1, true},
    {"MB/s", Unit::byte_rate, 6, 1, true},
    {"GB/s", Unit::byte_rate, 9, 1, true},
    {"MiB/s", Unit::byte_rate, 0, kibi* kibi},
    {"GiB/s", Unit::byte_rate, 0, kibi* kibi* kibi},
    {"/s", Unit::rate, 0, 1, true},
    {"k/s", Unit::rate, 3, 1, true},
    {"M/s", Unit::rate, 6, 1, true},
    {"G/s", Unit::rate, 9, 1, true},
    {"T/s", Unit::rate, 12, 1, true},
    {"pps", Unit::rate, 0},
    {"kpps", Unit::rate, 3},
    {"Mpps", Unit::rate, 6},
    {"cycle", Unit::cycles, 0},
    {"cycles", Unit::cycles, 0, 1, true},
    {"%", Unit::ratio, -2},
    {"ppm", Unit::ratio, -6},
});

struct UnitInfo {
    std::string_view symbol;
    std::string_view description;
    bool may_be_bare;
};

const UnitInfo& info(Unit unit) {
    static constexpr auto table = std::to_array<UnitInfo>({
        {"", "a whole number, such as 1000, 1e6 or 0x100", true},
        {"", "a number, such as 0.01 or 1%", true},
        {"cycles", "a number of clock cycles, such as 50", true},
        {"s", "a time, such as 1.5 us", false},
        {"Hz", "a frequency, such as 300 MHz", false},
        {"B", "a size, such as 1408 B or 128 KiB", true},
        {"m", "a length, such as 2 m", false},
        {"bit/s", "a bit rate, such as 100 Gb/s", false},
        {"B/s", "a byte rate, such as 12 GB/s", false},
        {"/s", "a rate, such as 8.2 M/s or 8.2 Mpps", true},
    });
    return table.at(static_cast<std::size_t>(unit));
}

/// A number as it was written, apart from what follows it.
struct Written {
    std::string digits;  // without underscores, "0x" or an exponent
    int exponent = 0;
    bool hexadecimal = false;
    std::string suffix;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Text pasted from a document has other spaces and signs. The last is in Windows' own encoding.
std::string with_plain_signs(std::string_view text) {
    constexpr auto signs = std::to_array<std::pair<std::string_view, std::string_view>>({{"\u00a0", " "},
                                                                                         {"\u202f", " "},
                                                                                         {"\u2009", " "},
                                                                                         {"\u2212", "-"},
                                                                                         {"\u00b5", "u"},
                                                                                         {"\u03bc", "u"},
                                                                                         {"\u039cS", "us"},
                                                                                         {"\xB5s", "us"}});
    std::string plain(text);
    for (const auto& [sign, usual] : signs) {
        if (plain.find(sign) != std::string::npos) plain = replace_all(plain, sign, usual);
    }
    return plain;
}

std::string_view take_exponent(std::string_view rest, int& exponent) {
    if (rest.size() < 2 || (rest[0] != 'e' && rest[0] != 'E')) return rest;
    const char* first = rest.data() + (rest[1] == '+' ? 2 : 1);
    short value = 0;
    const auto [end, error] = std::from_chars(first, rest.data() + rest.size(), value);
    if (error != std::errc{}) return rest;
    exponent = value;
    return rest.substr(end - rest.data());
}

Written split(std::string_view text) {
    const std::string plain = with_plain_signs(text);
    std::string_view rest = trim(plain);
    if (rest.starts_with('+')) rest.remove_prefix(1);
    Written written;
    written.hexadecimal = rest.starts_with("0x") || rest.starts_with("0X");
    if (written.hexadecimal) rest.remove_prefix(2);
    const std::string_view number =
        rest.substr(0, rest.find_first_not_of(written.hexadecimal ? "0123456789abcdefABCDEF_" : "0123456789._-"));
    rest.remove_prefix(number.size());
    written.digits = replace_all(number, "_", "");
    if (!written.hexadecimal) rest = take_exponent(rest, written.exponent);
    written.suffix = trim(rest);
    if (rest.size() > 1 && rest[0] == ',' && is_digit(rest[1])) {
        throw InputError(fmt::format(
            "the comma in '{}' could mark decimals or thousands; write 1.5 for the one and 1_500 for the other", text));
    }
    const bool has_groups = !written.suffix.empty() && is_digit(written.suffix[rest.starts_with('\'') ? 1 : 0]);
    if (!number.empty() && has_groups)
        throw InputError(fmt::format("the digits of '{}' stand in groups; write 1500, or 1_500", text));
    return written;
}

template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::optional<double> value_of(const Written& written, const Suffix* suffix) {
    std::string digits = written.digits;
    if (written.hexadecimal) {
        const auto whole = whole_text_as<std::uint64_t>(digits, 16);
        if (!whole) return std::nullopt;
        digits = std::to_string(*whole);
    }
    const int exponent = written.exponent + (suffix ? suffix->exponent : 0);
    const auto value = whole_text_as<double>(fmt::format("{}e{}", digits, exponent));
    if (!value) return std::nullopt;
    const double scaled = *value * (suffix ? suffix->factor : 1);
    return std::isfinite(scaled) ? std::optional(scaled) : std::nullopt;
}

/// Letter case is free, except in the one letter that tells bits from bytes.
bool matches(const Suffix& suffix, std::string_view text) {
    if (suffix.text.size() != text.size() || lower_case(suffix.text) != lower_case(text)) return false;
    if (suffix.text.find("bit") != std::string_view::npos || suffix.text.starts_with("byte")) return true;
    const std::size_t letter = suffix.text.find_first_of("bB");
    return letter == std::string_view::npos || suffix.text[letter] == text[letter];
}

const Suffix* find_suffix(std::string_view text) {
    const auto* found = std::ranges::find_if(suffixes, [&](const Suffix& suffix) { return matches(suffix, text); });
    return found == suffixes.end() ? nullptr : found;
}

double scale(const Suffix& suffix) { return std::pow(10.0, suffix.exponent) * suffix.factor; }

/// The largest suffix that leaves at least 1 before the point.
const Suffix* fitting_suffix(double value, Unit unit) {
    const double magnitude = value == 0 ? 1 : std::abs(value) * (1 + 1e-12);
    const Suffix* best = nullptr;
    for (const Suffix& suffix : suffixes) {
        if (suffix.unit == unit && suffix.shown && (!best || scale(suffix) <= magnitude)) best = &suffix;
    }
    return best;
}

std::string format_digits(double value, int digits) {
    if (value == std::round(value) && std::abs(value) < 1e18) return group_digits(std::llround(value));
    return fmt::format("{:.{}g}", value, std::max(digits, static_cast<int>(std::log10(std::abs(value))) + 1));
}

}  // namespace

std::string_view symbol(Unit unit) { return info(unit).symbol; }
std::string_view description(Unit unit) { return info(unit).description; }

Measure parse_measure(std::string_view text) {
    const Written written = split(text);
    const Suffix* suffix = find_suffix(written.suffix);
    const auto value = value_of(written, suffix);
    if (!value) throw InputError(fmt::format("'{}' is not a number", text));
    if (suffix) return {*value, suffix->unit};
    if (!written.suffix.empty()) throw InputError(fmt::format("'{}' is not a known unit", written.suffix));
    return {*value, std::nullopt};
}

double parse_quantity(std::string_view text, Unit unit) {
    const Written written = split(text);
    const Suffix* suffix = find_suffix(written.suffix);
    const auto value = value_of(written, suffix);
    const auto refuse = [&](std::string_view problem) {
        return InputError(fmt::format("'{}' {}; write {}", text, problem, description(unit)));
    };
    if (!value) throw refuse("is not a number");
    if (written.suffix.empty()) {
        if (!info(unit).may_be_bare && *value != 0) throw refuse("has no unit");
    } else if (!suffix || suffix->unit != unit) {
        const bool of_bits = unit == Unit::size || unit == Unit::bit_rate || unit == Unit::byte_rate;
        const bool bit_or_byte = of_bits && written.suffix.find_first_of("bB") != std::string::npos;
        throw refuse(bit_or_byte ? "has the wrong unit (b is bits, B is bytes)" : "has the wrong unit");
    }
    const bool whole = unit == Unit::count || unit == Unit::cycles || unit == Unit::size;
    if (whole && *value != std::round(*value)) throw refuse("is not whole");
    return *value;
}

std::uint64_t parse_unsigned(std::string_view text) {
    const Written written = split(text);
    if (written.suffix.empty() && written.exponent == 0) {
        if (const auto exact = whole_text_as<std::uint64_t>(written.digits, written.hexadecimal ? 16 : 10))
            return *exact;
    }
    const double value = parse_quantity(text, find_suffix(written.suffix) ? Unit::size : Unit::count);
    if (value < 0 || value >= 0x1p64) throw InputError(fmt::format("'{}' is not between 0 and 2^64 - 1", text));
    return static_cast<std::uint64_t>(value);
}

bool parse_flag(std::string_view text) {
    const std::string word = lower_case(trim(text));
    if (word == "on" || word == "yes" || word == "true" || word == "1") return true;
    if (word == "off" || word == "no" || word == "false" || word == "0") return false;
    throw InputError(fmt::format("'{}' is neither on nor off; write one of those", text));
}

std::string format_quantity(double value, Unit unit, int digits) {
    if (unit == Unit::size && std::fmod(value, kibi) != 0) return format_digits(value, digits) + " B";
    const Suffix* suffix = fitting_suffix(value, unit);
    if (!suffix) return format_digits(value, digits);
    return fmt::format("{} {}", format_digits(value / scale(*suffix), digits), suffix->text);
}

std::string format_time(Time time) { return format_quantity(time.seconds(), Unit::time); }

std::string format_size(std::int64_t bytes) { return format_quantity(static_cast<double>(bytes), Unit::size); }

std::string format_exactly(double value, Unit unit) {
    if (unit == Unit::count || unit == Unit::cycles) return fmt::format("{:.0f}", value);
    if (const Suffix* suffix = fitting_suffix(value, unit)) {
        std::string text = fmt::format("{:.12g} {}", value / scale(*suffix), suffix->text);
        const double read_back = parse_measure(text).value;
        if (read_back == value) return text;
    }
    return std::string(trim(fmt::format("{} {}", value, symbol(unit))));
}

}  // namespace twinbed
