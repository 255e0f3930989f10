#include "tb/workloads/mcu/guest_output.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "models/core/text.h"

namespace twinbed::mcu {
namespace {

constexpr std::size_t longest_line = 200;
constexpr std::size_t tail_lines = 12;
constexpr std::size_t most_figures = 4096;

template <class Number>
std::optional<Number> number_in(std::string_view text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

void GuestOutput::add(std::string_view text) {
    size_ += std::ssize(text);
    for (const char letter : text) {
        if (letter == '\n') {
            take_line();
        } else {
            line_ += letter;
            // The end matters too: an exit status may follow a raw tensor.
            if (line_.size() == 4 * longest_line) line_.erase(longest_line, 2 * longest_line);
        }
    }
}

void GuestOutput::finish() {
    if (!line_.empty()) take_line();
}

void GuestOutput::take_line() {
    constexpr std::string_view exit_mark = "MLONMCU EXIT:";
    const std::string whole = std::exchange(line_, {});
    const std::string_view line = trim(whole);
    if (const std::size_t at = line.find(exit_mark); at != std::string_view::npos) {
        if (const auto code = number_in<int>(trim(line.substr(at + exit_mark.size())))) exit_code_ = code;
    } else if (line.ends_with("Program start.") || line.ends_with("Program finish.")) {
        is_measuring_ = line.ends_with("start.");
    } else if (!take_figure(line)) {
        tail_.push_back(printable(replace_all(whole.substr(0, longest_line), "\r", "")));
        tail_is_cut_ |= tail_.size() > tail_lines;
        if (tail_.size() > tail_lines) tail_.pop_front();
    }
}

bool GuestOutput::take_figure(std::string_view line) {
    const std::size_t colon = line.rfind(": ");
    if (!is_measuring_ || !line.starts_with("# ") || colon == std::string_view::npos || colon <= 2) return false;
    const std::string text(trim(line.substr(colon + 2)));
    const std::optional<double> value = number_in<double>(text);
    if (!value || !std::isfinite(*value)) return false;
    const Figure found{printable(line.substr(2, colon - 2)), text, *value};
    std::erase_if(figures_, [&](const Figure& earlier) { return earlier.name == found.name; });
    if (figures_.size() < most_figures) figures_.push_back(found);
    return true;
}

std::optional<double> GuestOutput::figure(std::string_view name) const {
    const auto found = std::ranges::find(figures_, name, &Figure::name);
    return found == figures_.end() ? std::nullopt : std::optional(found->value);
}

std::string GuestOutput::tail() const {
    std::string text = tail_is_cut_ ? "  (console.txt has more)\n" : "";
    for (const std::string& line : tail_) text += "  " + line + "\n";
    return text;
}

}  // namespace twinbed::mcu
