#include "tb/output/table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include <fmt/core.h>
#include <unistd.h>

#include "models/core/text.h"

namespace twinbed {
namespace {

/// Counts characters, and neither UTF-8's continuation bytes nor colour codes.
std::size_t width_of(const std::string& text) {
    std::size_t width = 0;
    bool in_code = false;
    for (const char byte : text) {
        if (byte == '\033') in_code = true;
        if (!in_code && (byte & 0xC0) != 0x80) ++width;
        if (byte == 'm') in_code = false;
    }
    return width;
}

}  // namespace

Table::Table(std::vector<std::string> titles) {
    for (std::string& title : titles) {
        right_aligned_.push_back(title.starts_with('>'));
        if (right_aligned_.back()) title.erase(0, 1);
    }
    rows_.push_back(std::move(titles));
}

void Table::add(std::vector<std::string> row) {
    row.resize(right_aligned_.size());
    rows_.push_back(std::move(row));
}

std::vector<std::size_t> Table::used_columns() const {
    std::vector<std::size_t> used;
    for (std::size_t column = 0; column < right_aligned_.size(); ++column) {
        if (std::any_of(rows_.begin() + 1, rows_.end(), [&](const auto& row) { return !row[column].empty(); }))
            used.push_back(column);
    }
    return used;
}

std::string Table::text() const {
    std::vector<std::string> lines(rows_.size());
    for (const std::size_t column : used_columns()) {
        std::size_t width = 0;
        for (const auto& row : rows_) width = std::max(width, width_of(row[column]));
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            const std::string& cell = rows_[row][column];
            const std::string padding(width - width_of(cell), ' ');
            lines[row].append("  ").append(right_aligned_[column] ? padding + cell : cell + padding);
        }
    }
    std::string text;
    for (std::string& line : lines) {
        line.erase(line.find_last_not_of(' ') + 1);
        if (!line.empty()) text += (&line == lines.data() ? styled(line, Style::dim) : line) + "\n";
    }
    return text;
}

std::string Table::markdown() const {
    const std::vector<std::size_t> columns = used_columns();
    std::string text;
    for (const auto& row : rows_) {
        for (const std::size_t column : columns) {
            text += "| " + replace_all(replace_all(row[column], "|", "\\|"), "<", "&lt;") + " ";
        }
        text += "|\n";
        if (&row != rows_.data()) continue;
        for (const std::size_t column : columns) text += right_aligned_[column] ? "|--:" : "|---";
        text += "|\n";
    }
    return text;
}

std::string wrap(const std::string& text, std::size_t indent, std::size_t width) {
    std::istringstream words(text);
    std::string wrapped;
    std::string line;
    for (std::string word; words >> word;) {
        if (!line.empty() && line.size() + 1 + word.size() > width) {
            wrapped += line + "\n";
            line.clear();
        }
        line.append(line.empty() ? indent : 1, ' ').append(word);
    }
    return line.empty() ? wrapped : wrapped + line + "\n";
}

std::string styled(const std::string& text, Style style) {
    static const bool colours = isatty(STDOUT_FILENO) != 0 && !std::getenv("NO_COLOR");
    return colours ? fmt::format("\033[{}m{}\033[0m", static_cast<int>(style), text) : text;
}

std::string bar(double fraction, int width) {
    constexpr std::array eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const auto length = static_cast<int>(std::ceil(fraction * width * 8));
    std::string text;
    for (int full = 0; full < length / 8; ++full) text += "█";
    return text + eighths.at(length % 8);
}

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

}  // namespace twinbed
