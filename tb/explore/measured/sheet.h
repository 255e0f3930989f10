#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Tables as spreadsheets save them.

namespace twinbed::explore {

/// As UTF-8. Throws InputError for a file that is too large or is no text.
std::string read_sheet(const std::filesystem::path& file, std::int64_t most_lines);

struct SheetRow {
    int line;
    std::vector<std::string> cells;  ///< trimmed, and without the empty ones at the end
    bool quote_is_open = false;
    bool is_too_wide = false;  ///< it has too many cells or too large a one, and is then empty and the last
    bool is_comment = false;   ///< it began with #, which has been taken off
};

/// Splits text into rows. It passes over those that are empty.
class SheetRows {
public:
    static constexpr std::size_t most_cells = 16'384;  // as in a spreadsheet
    static constexpr std::size_t largest_cell = 64 << 10;

    SheetRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}
    std::optional<SheetRow> next();

private:
    SheetRow give_up(int line);
    std::string take_cell(SheetRow& row);

    std::string_view rest_;
    char separator_;
    int line_ = 1;
};

}  // namespace twinbed::explore
