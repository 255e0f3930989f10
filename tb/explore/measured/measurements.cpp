#include "tb/explore/measured/measurements.h"

#include <set>

#include <fmt/core.h>

#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/explore/measured/header.h"
#include "tb/explore/measured/numbers.h"
#include "tb/explore/measured/sheet.h"
#include "tb/explore/values.h"
#include "tb/os/text_file.h"

namespace twinbed::explore {
namespace {

bool has_number(const std::string& cell) { return Typed::parse(cell).has_value(); }

/// As 2 and 90 us could, or 1 and 234.5.
bool could_be_one_number(const std::string& first, const std::string& second) {
    constexpr const char* digits = "0123456789";
    const std::size_t more = std::min(second.find_first_not_of(digits), second.size());
    const bool has_point = second.compare(more, 1, ".") == 0;
    return has_number(first) && first.find_first_not_of(digits, first.starts_with('-') ? 1 : 0) == std::string::npos &&
           (has_point ? more == 3 : more > 0);
}

class SheetReader {
public:
    SheetReader(const std::string& file, const std::vector<Known>& known, const Reading& reading,
                std::int64_t most_lines)
        : file_(file),
          vocabulary_(known, reading),
          text_(read_sheet(file, most_lines)),
          header_(Header::find(text_, vocabulary_)) {
        if (!reading.decimal.empty()) given_mark_ = reading.decimal == "comma" ? ',' : '.';
        if (header_.headings.empty()) {
            Words metrics = vocabulary_.metrics();
            metrics.resize(std::min<std::size_t>(metrics.size(), 12));
            throw InputError({file},
                             fmt::format("no header names a metric. Title a column with one of {}, or say what it "
                                         "is with --column 'TITLE=NAME'; separate cells by commas, semicolons or tabs",
                                         join(metrics, ", ")));
        }
        located_at({file, header_.line}, [&] { settle_headings(); });
        spill_.place = first_unread();
    }

    Measurements read() {
        for_each_row([&](const SheetRow& row) {
            note_marks(row);
            note_spill(row);
        });
        judge_spill();
        for_each_row([&](const SheetRow& row) { add_row(row); });
        if (result_.rows.empty()) throw InputError({file_, header_.line}, "no row below this header has a measurement");
        result_.without_unit = {without_unit_.begin(), without_unit_.end()};
        return std::move(result_);
    }

private:
    void settle_headings() {
        const bool has_exact = header_.metric_place() || std::ranges::any_of(header_.headings, [](const Heading& one) {
                                   return one.is_exact && one.names_metric();
                               });
        Words left_out;
        std::map<const Known*, std::string> titles;
        for (std::size_t place = 0; place < header_.headings.size(); ++place) {
            Heading& heading = header_.headings[place];
            if (!heading.is_exact && has_exact) heading.matches.clear();
            refuse_doubt(heading);
            if (!heading.known()) {
                if (!heading.title.empty() && !heading.is_unwanted && !is_long_form(place))
                    left_out.push_back(excerpt(heading.title));
            } else if (const auto [other, is_new] = titles.emplace(heading.known(), heading.title); !is_new) {
                throw InputError(fmt::format("the columns {} and {} are both {}; remove one", excerpt(other->second),
                                             excerpt(heading.title), heading.known()->name));
            } else if (!heading.is_exact) {
                result_.notes.push_back(
                    fmt::format("The column {} is read as {}.", excerpt(heading.title), heading.known()->name));
            }
        }
        if (!left_out.empty())
            result_.notes.push_back(
                fmt::format("Left out, as no metric or setting has the name: {}.", join(left_out, ", ")));
    }

    bool has_column(const std::string& name) const {
        return std::ranges::any_of(header_.headings,
                                   [&](const Heading& one) { return one.known() && one.known()->name == name; });
    }

    /// A setting that is left out by mistake would put every row at the wrong place.
    void refuse_doubt(const Heading& heading) const {
        constexpr std::size_t shortest_compared = 5;
        const std::string advice = fmt::format("add --column {} with the name, or with none to leave it out",
                                               excerpt(heading.title + "=NAME"));
        Words names;
        for (const Known* match : heading.matches) names.push_back(match->name);
        if (names.size() > 1)
            throw InputError(
                fmt::format("the column {} could be {}; {}", excerpt(heading.title), join(names, " or "), advice));
        const std::string name = simplified(readings_of(heading.title).back().first);
        if (!names.empty() || heading.is_unwanted || name.size() < shortest_compared) return;
        for (const std::string& metric : vocabulary_.metrics()) {
            if (metric.find('.') != std::string::npos && is_near(name, simplified(metric)))
                throw InputError(fmt::format("is the column {} the metric '{}'? Correct it, or {}",
                                             excerpt(heading.title), metric, advice));
        }
        const std::string words = lower_case(std::string(trim(readings_of(heading.title).back().first)));
        for (const std::string& setting : vocabulary_.settings()) {
            const bool is_misspelt = setting.size() >= shortest_compared && is_near(name, simplified(setting));
            if (setting.find('.') == std::string::npos &&
                (is_misspelt || (words.ends_with(" " + setting) && !has_column(setting))))
                throw InputError(fmt::format("is the column {} the setting '{}'? Correct it, or {}",
                                             excerpt(heading.title), setting, advice));
        }
    }

    void for_each_row(const std::function<void(const SheetRow&)>& take) {
        SheetRows rows(text_, header_.separator);
        int count = 0;
        while (const std::optional<SheetRow> row = rows.next()) {
            if (row->is_too_wide) {
                throw InputError(
                    {file_, row->line},
                    fmt::format("this row has more than {} cells, or one of over {}; shorten it, or check its quotes",
                                group_digits(SheetRows::most_cells), format_size(SheetRows::largest_cell)));
            }
            if (row->line <= header_.line || row->is_comment || repeats_header(*row) ||
                (count == 0 && take_units(*row)))
                continue;
            ++count;
            located_at({file_, row->line}, [&] {
                if (row->quote_is_open) throw InputError("a quote is not closed");
                if (std::ranges::any_of(row->cells, [&](const std::string& cell) { return holds_rows(cell); }))
                    throw InputError(
                        "a quote in this row ends only in a later one, and hides those between; remove it");
                if (row->cells.size() > header_.headings.size()) refuse_long_row(*row);
                take(*row);
            });
        }
    }

    /// A remark may have several lines, but they do not look like rows.
    bool holds_rows(const std::string& cell) const {
        if (cell.find('\n') == std::string::npos) return false;
        const Words lines = split_at(cell, "\n");
        return std::any_of(lines.begin() + 1, lines.end(), [&](const std::string& line) {
            return has_number(line) && std::ranges::count(line, header_.separator) + 1 >= std::ssize(header_.headings);
        });
    }

    void refuse_long_row(const SheetRow& row) const {
        if (std::none_of(row.cells.begin() + std::ssize(header_.headings), row.cells.end(), has_number))
            return;  // a remark
        throw InputError(fmt::format(
            "this row has {} cells and the header {}; {}", row.cells.size(), header_.headings.size(),
            header_.separator == ',' ? "if its numbers have commas, put them in quotes, or separate cells by semicolons"
                                     : "give each column a title"));
    }

    bool repeats_header(const SheetRow& row) const {
        return std::ranges::equal(row.cells, header_.headings, {}, {}, &Heading::title) ||
               std::ranges::all_of(row.cells, [](const std::string& cell) {
                   return cell.find_first_not_of("-=:") == std::string::npos;
               });
    }

    /// Some people put the units into a row of their own.
    bool take_units(const SheetRow& row) {
        std::map<std::size_t, std::string> units;
        for (std::size_t place = 0; place < std::min(row.cells.size(), header_.headings.size()); ++place) {
            const Known* known = header_.headings[place].known();
            const std::string unit = readings_of(row.cells[place]).back().second;
            const std::string& text = row.cells[place].find_first_of("([") == 0 ? unit : row.cells[place];
            if (!known || !known->unit || says_nothing(text)) continue;
            if (!TypedUnit::parse(text, *known->unit)) return false;
            units[place] = text;
        }
        for (const auto& [place, unit] : units) header_.headings[place].unit = unit;
        return !units.empty();
    }

    void note_marks(const SheetRow& row) {
        for (std::size_t place = 0; place < std::min(row.cells.size(), header_.headings.size()); ++place) {
            const Known* known = header_.headings[place].known();
            const std::optional<Typed> typed = Typed::parse(row.cells[place]);
            if (typed && typed->digits.size() == 3 && typed->digits.find_first_of(".,") == std::string::npos)
                has_hundreds_.insert(place);
            if (!typed || typed->decimal_mark() == 0 || !((known && known->unit) || place == header_.value_place()))
                continue;
            column_marks_.emplace(place, typed->decimal_mark());
            file_marks_.insert(typed->decimal_mark());
        }
    }

    /// A decimal comma among commas pushes the cells to the right, and the last one into a column that is left out.
    void note_spill(const SheetRow& row) {
        const std::size_t place = spill_.place;
        if (header_.separator != ',' || place == header_.headings.size() || is_remark(row)) return;
        const std::string cell = place < row.cells.size() ? row.cells[place] : "";
        if (!measure_in(cell)) {
            spill_.has_other_cells = true;
            return;
        }
        for (std::size_t left = 0; left < place && spill_.line == 0; ++left) {
            const Known* known = header_.headings[left].known();
            const bool has_fractions =
                known ? known->unit && !known->whole && known->unit != Unit::cycles : left == header_.value_place();
            if (!has_fractions || !could_be_one_number(row.cells[left], row.cells[left + 1])) continue;
            spill_.line = row.line;
            spill_.number = row.cells[left] + "," + row.cells[left + 1];
        }
        spill_.has_other_cells |= row.cells.size() > header_.headings.size();
    }

    /// The place after the last column that is read.
    std::size_t first_unread() const {
        std::size_t place = header_.headings.size();
        while (place > 0 && !header_.headings[place - 1].known() && !is_long_form(place - 1)) --place;
        return place;
    }

    bool is_long_form(std::size_t place) const {
        return header_.metric_place() &&
               (place == header_.metric_place() || place == header_.value_place() || place == header_.unit_place());
    }

    /// A column of numbers throughout may well be what it seems, such as the number of the run.
    void judge_spill() {
        if (spill_.line == 0 || given_mark_ == '.') return;
        const Heading& heading = header_.headings[spill_.place];
        if (heading.is_unwanted) return;
        const auto is_in_title = [&](const char* word) {
            return lower_case(heading.title).find(word) != std::string::npos;
        };
        if (spill_.has_other_cells || std::ranges::any_of(std::array{"remark", "note", "comment"}, is_in_title)) {
            throw InputError(
                {file_, spill_.line},
                fmt::format("the comma in {} could mark decimals, or begin a cell, with a number under {}; "
                            "for decimals write a point, and otherwise add --decimal point",
                            excerpt(spill_.number), excerpt(heading.title)));
        }
        if (!file_marks_.contains('.'))
            result_.notes.push_back(
                fmt::format("In line {}, {} is read as two cells.", spill_.line, excerpt(spill_.number)));
    }

    char mark_for(const Typed& typed, std::size_t place, bool is_whole) const {
        if (given_mark_ != 0) return given_mark_;
        if (column_marks_.contains(place)) return column_marks_.at(place);
        if (!typed.is_ambiguous()) return '.';
        const bool has_comma = typed.digits.find(',') != std::string::npos;
        // In a whole number it marks thousands, unless a program has written 64 as 64.000.
        if (is_whole && (has_comma || !typed.digits.ends_with("000"))) return has_comma ? '.' : ',';
        if (file_marks_.size() == 1) return *file_marks_.begin();
        // Where semicolons separate cells, a point often marks thousands, and 926 may be followed by 2.898.
        if (!has_comma && (header_.separator != ';' || !has_hundreds_.contains(place))) return '.';
        if (has_comma && header_.separator == ';') return ',';  // which is why a spreadsheet takes semicolons
        throw InputError(
            fmt::format("the {} in '{}' could mark decimals or thousands; add --decimal comma or --decimal point",
                        has_comma ? "comma" : "point", typed.digits));
    }

    double read_number(const Heading& heading, const std::string& cell, std::size_t place) {
        const Known& known = *heading.known();
        const std::optional<Typed> typed = Typed::parse(cell);
        if (lower_case(cell).starts_with("0x") || (!typed && number_in(cell))) return parse_hex_or_flag(cell);
        if (!typed) throw InputError(fmt::format("{} under {} is not a number", excerpt(cell), excerpt(heading.title)));
        const std::string& written = typed->unit.empty() ? heading.unit : typed->unit;
        const std::optional<TypedUnit> unit = TypedUnit::parse(written, *known.unit);
        if (!unit) {
            throw InputError(fmt::format("{} is no unit for {}, which takes {}", excerpt(written), known.name,
                                         description(*known.unit)));
        }
        if (written.empty() && !known.is_setting && !symbol(*known.unit).empty()) without_unit_.insert(known.name);
        return unit->value_of(typed->plain(mark_for(*typed, place, known.whole && unit->value_of("1") == 1)));
    }

    static double parse_hex_or_flag(const std::string& cell) {
        return number_in(cell) ? *number_in(cell) : parse_measure(cell).value;
    }

    std::string read_setting(const Heading& heading, const std::string& cell, std::size_t place) {
        const Known& known = *heading.known();
        if (cell.empty())
            throw InputError(
                fmt::format("the cell under {} is empty; give every row its settings", excerpt(heading.title)));
        if (known.unit && lower_case(cell) != "preset") {
            const double value = read_number(heading, cell, place);
            return setting_text(value, known.whole && value != std::round(value) ? Unit::ratio : *known.unit);
        }
        std::error_code missing;
        if (std::filesystem::exists(shipped_path(FileKind::preset, lower_case(cell)), missing)) return lower_case(cell);
        const std::filesystem::path beside = find_named_file(cell, file_);
        if (std::filesystem::is_regular_file(beside, missing)) return beside;
        const std::optional<Typed> typed = Typed::parse(cell);
        const std::string unit = !typed ? "" : typed->unit.empty() ? heading.unit : typed->unit;
        const bool is_quantity = !unit.empty() && (typed->unit.empty() || measure_in("1 " + unit));
        return is_quantity ? typed->plain(mark_for(*typed, place, false)) + unit : cell;
    }

    /// A footnote, or a row that sums up the others.
    bool is_remark(const SheetRow& row) const {
        const Words sums{"total", "totals", "sum", "mean", "average", "avg", "median", "min", "max", "stdev"};
        const std::string first = simplified(replace_all(row.cells[0], ":", ""));
        const bool is_prose = !Typed::parse(row.cells[0]) && row.cells[0].find(' ') != std::string::npos &&
                              std::ranges::none_of(row.cells, has_number);
        return is_prose || (std::ranges::count(sums, first) > 0 && !header_.metric_place());
    }

    void add_row(const SheetRow& written) {
        if (is_remark(written)) {
            if (result_.notes.size() < 10)
                result_.notes.push_back(
                    fmt::format("Line {} is left out: {}.", written.line, excerpt(written.cells[0])));
            return;
        }
        Words cells = written.cells;
        cells.resize(header_.headings.size());
        Measurements::Row row{written.line, {}, {}};
        const auto add_figure = [&](const Heading& heading, std::size_t place) {
            if (!says_nothing(cells[place]))
                row.figures.push_back(
                    {heading.known()->name, read_number(heading, cells[place], place), *heading.known()->unit});
        };
        if (header_.metric_place()) add_figure(heading_in_row(cells), *header_.value_place());
        for (std::size_t place = 0; place < cells.size(); ++place) {
            if (header_.headings[place].names_metric()) add_figure(header_.headings[place], place);
        }
        if (row.figures.empty()) return;
        for (std::size_t place = 0; place < cells.size(); ++place) {
            const Heading& heading = header_.headings[place];
            if (heading.known() && heading.known()->is_setting)
                row.settings.push_back({heading.known()->name, read_setting(heading, cells[place], place)});
        }
        result_.rows.push_back(std::move(row));
    }

    Heading heading_in_row(const Words& cells) const {
        const std::string& name = cells[*header_.metric_place()];
        Heading heading = vocabulary_.find(name);
        if (!heading.known() || !heading.names_metric())
            throw InputError(
                fmt::format("there is no metric {}; {}", excerpt(name), suggest(name, vocabulary_.metrics())));
        if (const auto unit = header_.unit_place(); unit && !cells[*unit].empty()) heading.unit = cells[*unit];
        return heading;
    }

    /// What stands in the first column after those that are read.
    struct Spill {
        std::size_t place = 0;
        int line = 0;        // of the first row that a decimal comma could have pushed a number into
        std::string number;  // as it would then have been meant
        bool has_other_cells = false;
    };

    std::string file_;
    Vocabulary vocabulary_;
    std::string text_;
    Header header_;
    char given_mark_ = 0;
    std::map<std::size_t, char> column_marks_;
    std::set<char> file_marks_;
    std::set<std::size_t> has_hundreds_;  // the columns with a whole number of three digits
    std::set<std::string> without_unit_;
    Spill spill_;
    Measurements result_;
};

}  // namespace

Measurements read_measurements(const std::string& file, const std::vector<Known>& known, const Reading& reading,
                               std::int64_t most_lines) {
    return SheetReader(file, known, reading, most_lines).read();
}

}  // namespace twinbed::explore
