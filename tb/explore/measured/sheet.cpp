#include "tb/explore/measured/sheet.h"

#include <algorithm>

#include "models/core/error.h"
#include "models/core/text.h"
#include "tb/os/text_file.h"

namespace twinbed::explore {

std::string read_sheet(const std::filesystem::path& file, std::int64_t most_lines) {
    constexpr std::int64_t largest_sheet = 64 << 20;
    std::string text = read_text_file(file, largest_sheet, most_lines);
    if (text.find('\0') != std::string::npos)
        throw InputError({file.string()}, "this is no text; in a spreadsheet, save the sheet as CSV");
    // These two are all that a table of numbers needs of Windows' own encoding.
    if (text.find('\xC2') == std::string::npos && text.find('\xC3') == std::string::npos &&
        text.find('\xE2') == std::string::npos)
        text = replace_all(replace_all(text, "\xB5s", "us"), "\xA0", " ");
    for (const std::string_view space : {"\u00a0", "\u202f", "\u2009"}) text = replace_all(text, space, " ");
    text = replace_all(replace_all(text, "\u2212", "-"), "\r\n", "\n");
    std::ranges::replace(text, '\r', '\n');
    return text;
}

std::optional<SheetRow> SheetRows::next() {
    while (!rest_.empty()) {
        SheetRow row{line_, {}};
        for (bool more = true; more;) {
            row.cells.emplace_back(trim(take_cell(row)));
            if (row.cells.size() > most_cells || row.cells.back().size() > largest_cell) return give_up(row.line);
            more = rest_.starts_with(separator_);
            rest_.remove_prefix(rest_.empty() ? 0 : 1);
        }
        ++line_;
        while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
        if (row.cells.empty()) continue;
        // A spreadsheet's errors start so too.
        std::string& first = row.cells[0];
        row.is_comment = first.starts_with('#') && first != "#N/A" &&
                         (first.find(' ') != std::string::npos || !first.ends_with('!'));
        if (row.is_comment) first = std::string(trim(first.substr(1)));
        return row;
    }
    return std::nullopt;
}

SheetRow SheetRows::give_up(int line) {
    rest_ = {};
    return {.line = line, .cells = {}, .is_too_wide = true};
}

std::string SheetRows::take_cell(SheetRow& row) {
    std::string cell;
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    while (rest_.starts_with('"')) {
        const std::size_t end = rest_.find('"', 1);
        row.quote_is_open = end == std::string_view::npos;
        if (row.quote_is_open) break;
        cell += rest_.substr(1, end - 1);
        rest_.remove_prefix(end + 1);
        if (rest_.starts_with('"')) cell += '"';
    }
    line_ += static_cast<int>(std::ranges::count(cell, '\n'));
    const auto ends_cell = [this](char letter) { return letter == separator_ || letter == '\n'; };
    const std::size_t end = std::ranges::find_if(rest_, ends_cell) - rest_.begin();
    cell += rest_.substr(0, end);
    rest_.remove_prefix(end);
    return cell;
}

}  // namespace twinbed::explore
