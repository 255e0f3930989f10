#include "tb/explore/measured/header.h"

#include "models/core/text.h"
#include "tb/explore/measured/numbers.h"
#include "tb/explore/measured/sheet.h"
#include "tb/os/text_file.h"

namespace twinbed::explore {
namespace {

bool is_some_unit(const std::string& text) {
    constexpr std::array units{Unit::ratio, Unit::time, Unit::frequency, Unit::length, Unit::bit_rate, Unit::rate};
    return std::ranges::any_of(
        units, [&](Unit wanted) { return !TypedUnit::parse(text, wanted).value_or(TypedUnit{}).suffix.empty(); });
}

/// A title above the table may name a metric too, but has fewer cells that mean something.
std::tuple<int, bool, std::size_t> likelihood_of(const Header& header) {
    if (!header.metric_place() && std::ranges::none_of(header.headings, &Heading::names_metric)) return {};
    int score = (header.metric_place() ? 4 : 0) + (header.headings.size() > 1 ? 2 : 0);
    for (const Heading& one : header.headings) score += one.matches.empty() ? 0 : one.is_exact ? 2 : 1;
    return {score, !header.is_comment, header.headings.size()};
}

}  // namespace

std::string simplified(const std::string& name) {
    Words parts = split_at(lower_case(name), " ._-\n\t");
    std::erase(parts, "");
    return join(parts, ".");
}

std::vector<std::pair<std::string, std::string>> readings_of(const std::string& title) {
    std::vector<std::pair<std::string, std::string>> all{{title, ""}};
    const std::size_t bracket = title.find_last_of("([");
    if (bracket != std::string::npos && (title.ends_with(')') || title.ends_with(']'))) {
        const std::string_view unit = trim(std::string_view(title).substr(bracket + 1, title.size() - bracket - 2));
        all.emplace_back(title.substr(0, bracket), unit.substr(unit.starts_with("in ") ? 3 : 0));
    }
    for (const std::string_view before : {" in ", " / ", ", ", " ", "_", "\n", "/"}) {
        const std::size_t at = lower_case(title).rfind(before);
        const std::string unit = at == std::string::npos ? "" : title.substr(at + before.size());
        if (!unit.empty() && is_some_unit(unit)) all.emplace_back(title.substr(0, at), unit);
    }
    return all;
}

Vocabulary::Vocabulary(const std::vector<Known>& known, const Reading& reading) : known_(known) {
    for (const Known& one : known) by_name_.emplace(simplified(one.name), &one);
    if (by_name_.contains("sim.seed")) by_name_.emplace("seed", by_name_["sim.seed"]);
    for (const std::string& column : reading.columns) {
        const std::size_t equals = column.rfind('=');
        const std::string name = equals == std::string::npos ? column : column.substr(equals + 1);
        if (equals == std::string::npos || (!name.empty() && !renamed("", name).known())) {
            throw InputError(
                {"--column " + column},
                "write TITLE=NAME with a metric or a setting, or TITLE= to leave it out; " + suggest(name, metrics()));
        }
        renamed_[simplified(column.substr(0, equals))] = name;
    }
}

Heading Vocabulary::find(const std::string& title) const {
    std::optional<Heading> partly;
    for (const auto& [name, unit] : readings_of(title)) {
        const std::string simple = simplified(name);
        if (renamed_.contains(simple)) return renamed(title, renamed_.at(simple));
        if (by_name_.contains(simple)) return {title, {by_name_.at(simple)}, unit};
        if (!partly && !metrics_with(simple).empty()) partly = {title, metrics_with(simple), unit, false};
    }
    return partly.value_or(Heading{title});
}

Words Vocabulary::names(bool of_settings) const {
    Words all;
    for (const Known& one : known_) {
        if (one.is_setting == of_settings) all.push_back(one.name);
    }
    return all;
}

/// The new name may bring a unit, as in "rtt.mean (us)". If not, that of the title holds.
Heading Vocabulary::renamed(const std::string& title, const std::string& name) const {
    Heading heading{title, {}, "", true, name.empty()};
    for (const auto& [bare, unit] : readings_of(name)) {
        if (!heading.known() && by_name_.contains(simplified(bare)))
            heading = {title, {by_name_.at(simplified(bare))}, unit};
    }
    if (const auto own = readings_of(title); heading.unit.empty() && own.size() > 1) heading.unit = own[1].second;
    return heading;
}

std::vector<const Known*> Vocabulary::metrics_with(const std::string& part) const {
    std::vector<const Known*> found;
    for (const auto& [name, one] : by_name_) {
        if (!one->is_setting && (name.ends_with("." + part) || name.starts_with(part + "."))) found.push_back(one);
    }
    return found;
}

Header Header::find(const std::string& text, const Vocabulary& vocabulary) {
    constexpr int most_rows_above = 50;
    constexpr std::size_t most_columns = 2000;
    constexpr std::size_t longest_start = 1 << 18;
    Header best;
    for (const char separator : {'\t', ';', ',', '|'}) {
        SheetRows rows(std::string_view(text).substr(0, longest_start), separator);
        for (int count = 0; count < most_rows_above; ++count) {
            const std::optional<SheetRow> row = rows.next();
            if (!row || row->cells.size() > most_columns) break;
            Header header{separator, row->line, row->is_comment, {}};
            for (const std::string& cell : row->cells)
                header.headings.push_back(cell.empty() || Typed::parse(cell) ? Heading{cell} : vocabulary.find(cell));
            if (likelihood_of(header) > likelihood_of(best)) best = header;
            if (header.metric_place()) break;  // the rows below it name metrics too
        }
    }
    return best;
}

std::optional<std::size_t> Header::place_of(const Words& titles) const {
    const auto found = std::ranges::find_if(
        headings, [&](const Heading& one) { return std::ranges::count(titles, lower_case(one.title)) > 0; });
    return found == headings.end() ? std::nullopt : std::optional<std::size_t>(found - headings.begin());
}

}  // namespace twinbed::explore
