#pragma once

#include <string>
#include <vector>

namespace twinbed {

/// Rows of text for a terminal or for a Markdown page.
class Table {
public:
    /// A title that starts with '>' makes its column right-aligned.
    explicit Table(std::vector<std::string> titles);

    void add(std::vector<std::string> row);
    bool empty() const { return rows_.size() == 1; }

    /// Both leave out columns that are empty in every row.
    std::string text() const;
    std::string markdown() const;

private:
    std::vector<std::size_t> used_columns() const;

    std::vector<std::vector<std::string>> rows_;  // the titles first
    std::vector<bool> right_aligned_;
};

/// Anything above zero shows.
std::string bar(double fraction, int width);
std::string percent(double fraction);

/// Breaks text at spaces, and indents each line.
std::string wrap(const std::string& text, std::size_t indent, std::size_t width = 110);

/// Colours, which are used only if standard output is a terminal and NO_COLOR is not set.
enum class Style { bold = 1, dim = 2, red = 31, green = 32, yellow = 33 };
std::string styled(const std::string& text, Style style);

}  // namespace twinbed
