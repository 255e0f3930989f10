#include "tb/explore/compare/differences.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/explore/values.h"

namespace twinbed::explore {
namespace {

constexpr const char* distance_suffix = ".distance";

bool is_measured(const Side& side) { return side.kind == Side::Kind::measurements; }

std::optional<double> metric_in(const Record& record, const std::string& name) {
    const auto found = std::ranges::find(record.metrics, name, &Figure::name);
    return found == record.metrics.end() ? std::nullopt : std::optional(found->value);
}

/// Empty for a tolerance that holds for all.
std::string pattern_of(const std::string& rule) {
    return rule.substr(0, rule.find('=') == std::string::npos ? 0 : rule.rfind('='));
}

/// For all figures, a bare number is a share. For named ones it is an amount, as in a scenario's `published`.
Tolerance read_tolerance(const std::string& rule, std::optional<Unit> unit) {
    return located_at({"--tolerance " + rule}, [&] {
        const std::string text(trim(rule.substr(rule.rfind('=') + 1)));
        const Measure measure = parse_measure(text);
        const bool for_all = pattern_of(rule).empty();
        if (measure.value < 0) throw InputError("a tolerance cannot be negative");
        if (measure.unit == Unit::ratio) return Tolerance{measure.value, true, text};
        if (for_all && (measure.unit || measure.value >= 1))
            throw InputError("write a share, such as 2%, or NAME=AMOUNT");
        if (unit && measure.unit && measure.unit != unit)
            throw InputError(fmt::format("a figure that this matches takes {}", description(*unit)));
        return Tolerance{measure.value, for_all, for_all ? fmt::format("{:g}%", 100 * measure.value) : text};
    });
}

/// `value` and `reference` are its two figures.
void judge(Difference& difference, double value, double reference) {
    constexpr double rounding = 1 + 1e-12;  // 101 is within 1% of 100
    const double gap = value - reference;
    if (reference != 0 || gap == 0) difference.change = gap == 0 ? 0 : gap / std::abs(reference);
    if (const std::optional<Tolerance>& tolerance = difference.tolerance)
        difference.within =
            std::abs(gap) <= rounding * tolerance->amount * (tolerance->relative ? std::abs(reference) : 1);
}

}  // namespace

std::string label_of(const Record& record) {
    Words parts;
    for (const auto& [key, value] : record.settings) parts.push_back(fmt::format("{}={}", key, value));
    return join(parts, " ");
}

Differences::Differences(const Side& first, const Side& second, const CompareOptions& options)
    : first_(first), second_(second), options_(options) {
    for (const std::string& rule : options.tolerances) read_tolerance(rule, {});
    pair_records();
    for (const auto& [one, other] : pairs) compare(*one, *other);
    refuse_unused_patterns();
    if (all.empty() && problems.empty())
        throw InputError("the two have no figure in common, so there is nothing to compare");
}

void Differences::pair_records() {
    const bool by_measurements = is_measured(first_) || is_measured(second_);
    for (const Side* side : {&first_, &second_}) {
        if (by_measurements && !is_measured(*side)) continue;
        std::ranges::copy_if(side->keys, std::back_inserter(keys),
                             [&](const std::string& key) { return std::ranges::count(keys, key) == 0; });
    }
    const auto place_of = [&](const Side& side, const Record& record) {
        Words values;
        for (const std::string& key : keys) values.push_back(canonical(side.setting(record, key).value_or("")));
        return values;
    };
    std::multimap<Words, const Record*> others;
    for (const Record& record : second_.records) others.emplace(place_of(second_, record), &record);
    std::set<const Record*> paired;
    for (const Record& record : first_.records) {
        for (auto [other, end] = others.equal_range(place_of(first_, record)); other != end; ++other) {
            pairs.emplace_back(&record, other->second);
            paired.insert({&record, other->second});
        }
    }
    if (pairs.empty())
        throw InputError(
            fmt::format("no row of {} has the same {} as one of {}; run the twin with the settings that were measured",
                        second_.name, join(keys, " and "), first_.name));
    for (const Side* side : {&first_, &second_}) {
        const auto is_alone = [&](const Record& record) { return !paired.contains(&record); };
        const auto count = std::ranges::count_if(side->records, is_alone);
        if (count == 0) continue;
        // One run can have only one of the settings that were measured.
        const bool lacks_point =
            is_measured(*side) && (first_.kind == Side::Kind::sweep || second_.kind == Side::Kind::sweep);
        (first_.kind == second_.kind || lacks_point ? problems : notes)
            .push_back(fmt::format("Only {} has {} of its settings, such as {}.", side->name, count,
                                   label_of(*std::ranges::find_if(side->records, is_alone))));
    }
}

void Differences::compare(const Record& first, const Record& second) {
    where_ = second.settings.size() > first.settings.size() ? &second : &first;
    const bool by_measurements = is_measured(first_) || is_measured(second_);
    const bool differs = by_measurements ? first.status + second.status != "passed" : first.status != second.status;
    const std::string place = where_->settings.empty() ? "" : " at " + label_of(*where_);
    const bool has_ended = first.status == "passed" || first.status == "failed" || first.status == "stalled";
    if (!differs && !by_measurements && !has_ended)
        problems.push_back(fmt::format("Neither has a whole result{}: both are {}.", place, first.status));
    if (differs) {
        problems.push_back(by_measurements
                               ? fmt::format("The twin's status{} is {}.", place, first.status + second.status)
                               : fmt::format("The status{} differs: {} and {}.", place, first.status, second.status));
    }
    for (const Figure& metric : first.metrics) {
        const std::optional<double> other = metric_in(second, metric.name);
        if (other || !is_measured(second_)) add("metric", metric.name, metric.unit, metric.value, other);
    }
    for (const Figure& metric : second.metrics) {
        if (!metric_in(first, metric.name) && !is_measured(first_))
            add("metric", metric.name, metric.unit, {}, metric.value);
    }
    compare_distributions(first, second);
    if (first_.kind != Side::Kind::run || second_.kind != Side::Kind::run) return;
    note_lone_distributions(first, second, second_);
    note_lone_distributions(second, first, first_);
    std::map<std::string, std::pair<double, double>> counters;  // one that is missing has counted nothing
    for (const auto& [name, count] : first.counters) counters[name].first = count;
    for (const auto& [name, count] : second.counters) counters[name].second = count;
    for (const auto& [name, counts] : counters) add("counter", name, Unit::count, counts.first, counts.second);
}

void Differences::note_lone_distributions(const Record& having, const Record& lacking, const Side& its_side) {
    for (const auto& entry : having.distributions) {
        if (!lacking.distributions.contains(entry.first))
            notes.push_back(fmt::format("{} has no samples in {}.csv as twinbed writes them, so they are not compared.",
                                        its_side.name, entry.first));
    }
}

void Differences::compare_distributions(const Record& first, const Record& second) {
    for (const auto& [name, one] : first.distributions) {
        if (!second.distributions.contains(name)) continue;
        const Distribution& other = second.distributions.at(name);
        for (const double rank : {1.0, 10.0, 50.0, 90.0, 99.0, 99.9})
            add("distribution", fmt::format("{}.p{:g}", name, rank), Unit::cycles, one.quantile(rank / 100),
                other.quantile(rank / 100));
        add("distribution", name + distance_suffix, Unit::ratio, 0, one.distance_to(other));
    }
}

void Differences::add(const char* group, const std::string& name, Unit unit, std::optional<double> first,
                      std::optional<double> second) {
    names_.insert(name);
    const auto any_matches = [&](const Words& patterns) {
        return std::ranges::count_if(patterns, [&](const std::string& pattern) { return matches(pattern, name); }) > 0;
    };
    const bool is_distance = std::string_view(group) == "distribution" && name.ends_with(distance_suffix);
    Difference difference{group, name, where_, unit, first, second, {}, tolerance_for(name, unit, is_distance)};
    const bool is_ignored = any_matches(options_.ignore);
    if ((!any_matches(options_.only) && !options_.only.empty()) || is_ignored) return;
    if (difference.group == "counter" && first == 0 && second == 0) return;
    difference.within = first && second;
    if (is_distance && difference.tolerance) difference.tolerance->relative = false;  // it is a share itself
    if (first && second) {
        const bool by_second = is_measured(second_) && !is_distance;
        judge(difference, by_second ? *first : *second, by_second ? *second : *first);
    }
    all.push_back(difference);
}

/// Of the rules that name it the last wins, and any of those over one for all.
std::optional<Tolerance> Differences::tolerance_for(const std::string& name, Unit unit, bool needs_own_rule) {
    std::string general = is_measured(first_) || is_measured(second_) ? "5%" : "0%";
    std::string own;
    for (const std::string& rule : options_.tolerances) {
        if (pattern_of(rule).empty()) general = rule;
        if (needs_own_rule ? pattern_of(rule).ends_with(distance_suffix) && matches(pattern_of(rule), name)
                           : matches(pattern_of(rule), name))
            own = rule;
    }
    if (own.empty() && needs_own_rule) return std::nullopt;
    return read_tolerance(own.empty() ? general : own, unit);
}

bool Differences::matches(const std::string& pattern, const std::string& name) {
    if (pattern != name && !glob_matches(pattern, name)) return false;
    used_patterns_.insert(pattern);
    return true;
}

/// A misspelt name would let a check in CI pass for ever.
void Differences::refuse_unused_patterns() const {
    Words patterns = options_.only;
    for (const std::string& rule : options_.tolerances) patterns.push_back(pattern_of(rule));
    for (const std::string& pattern : patterns) {
        if (!pattern.empty() && !used_patterns_.contains(pattern))
            throw InputError(
                fmt::format("no figure matches '{}'; {}", pattern, suggest(pattern, {names_.begin(), names_.end()})));
    }
}

bool Differences::passed() const { return problems.empty() && std::ranges::all_of(all, &Difference::within); }

}  // namespace twinbed::explore
