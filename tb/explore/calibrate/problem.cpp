#include "tb/explore/calibrate/problem.h"

#include <bit>
#include <numeric>

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/explore/values.h"

namespace twinbed::explore {
namespace {

const Outline::Setting& setting_to_fit(const std::string& key, const Outline& outline) {
    const Outline::Setting* setting = outline.setting(key);
    if (setting && setting->unit) return *setting;
    if (setting)
        throw InputError(
            fmt::format("{} is '{}', which is no number; give it one to start from with --set, or sweep it instead",
                        key, setting->value));
    Words names;
    for (const Outline::Setting& one : outline.settings) names.push_back(one.name);
    throw InputError(fmt::format("there is no variable or parameter '{}'; {}", key, suggest(key, names)));
}

std::vector<Known> known_columns(const Outline& outline) {
    std::vector<Known> known;
    for (const Outline::Setting& setting : outline.settings)
        known.push_back({setting.name, true, setting.unit, setting.whole});
    for (const Outline::Measured& metric : outline.metrics) known.push_back({metric.name, false, metric.unit});
    return known;
}

}  // namespace

double sum_of_squares(const Vector& values) {
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

bool are_alike(const Vector& one, const Vector& other) {
    return std::ranges::equal(one, other, [](double a, double b) { return std::abs(a - b) < 1e-6; });
}

Unknown::Unknown(const std::string& written, const Outline& outline) {
    const std::size_t equals = written.find('=');
    const std::string key(trim(written.substr(0, equals)));
    setting = setting_to_fit(key, outline);
    setting.name = key;  // which may be a pattern
    start = number_in(setting.value).value_or(0);
    least = most = start;
    has_given_range = equals != std::string::npos;
    widen();
    if (has_given_range) {
        const std::optional<Range> range = Range::parse(written.substr(equals + 1), !setting.whole);
        if (!range || !range->is_open()) throw InputError("write KEY, or KEY=FROM..TO");
        std::tie(least, most) =
            std::minmax({parse_quantity(range->first(), *setting.unit), parse_quantity(range->last(), *setting.unit)});
        if (least < setting.least || most > setting.most)
            throw InputError(fmt::format("{} takes only {} to {}", key, text(setting.least), text(setting.most)));
    }
    if (least >= most)
        throw InputError(fmt::format("it is {} now, which tells no range; write {}=FROM..TO", setting.value, key));
}

bool Unknown::widen() {
    constexpr double reach = 10;
    if (has_given_range || start <= 0) return false;
    const std::pair before(least, most);
    least = std::max(setting.whole ? std::ceil(least / reach) : round_to_digits(least / reach, 12), setting.least);
    most = std::min(round_to_digits(most * reach, 12), setting.most);
    if (setting.power_of_two)
        std::tie(least, most) = std::pair(std::bit_ceil(std::uint64_t(least)), std::bit_floor(std::uint64_t(most)));
    return before != std::pair(least, most);
}

double Unknown::value_at(double place) const {
    constexpr int fitted_digits = 6;
    double value = least > 0 ? least * std::pow(most / least, place) : least + place * (most - least);
    if (setting.power_of_two) value = std::exp2(std::round(std::log2(value)));
    return std::clamp(setting.whole ? std::round(value) : round_to_digits(value, fitted_digits), least, most);
}

double Unknown::place_of(double value) const {
    const double inside = std::clamp(value, least, most);
    return least > 0 ? std::log(inside / least) / std::log(most / least) : (inside - least) / (most - least);
}

double Unknown::beside(double value, int direction) const {
    constexpr double share = 0.03;  // large beside a clock cycle's rounding, and small beside the model's curvature
    if (setting.power_of_two) return std::clamp(value * std::exp2(direction), least, most);
    const double step = share * std::max(std::abs(value), least > 0 ? 0 : (most - least) / 10);
    return value_at(place_of(value + direction * (setting.whole ? std::max(step, 1.0) : step)));
}

std::string Unknown::text(double value) const { return setting_text(value, *setting.unit); }

double Problem::Observation::residual(std::optional<double> twin) const {
    constexpr double for_nothing = 10;  // worse than any value
    if (!twin) return for_nothing;
    if (*twin > 0 && measured.value > 0) return std::log(*twin / measured.value);
    return (*twin - measured.value) / (measured.value == 0 ? scale : std::abs(measured.value));
}

Problem::Problem(const CalibrateOptions& options, const Outline& outline) : options_(options) {
    constexpr std::size_t most_unknowns = 12;
    if (options.fit.size() > most_unknowns)
        throw InputError(fmt::format("at most {} keys can be fitted at once; take them in groups", most_unknowns));
    for (const std::string& written : options.fit) {
        located_at({"--fit " + written}, [&] {
            const Unknown unknown(written, outline);
            if (std::ranges::any_of(unknowns,
                                    [&](const Unknown& other) { return other.setting.name == unknown.setting.name; }))
                throw InputError("this key is given twice");
            unknowns.push_back(unknown);
        });
    }
    constexpr std::int64_t most_lines = 50'000;
    const Measurements measurements =
        read_measurements(options.measured, known_columns(outline), options.reading, most_lines);
    notes = measurements.notes;
    without_unit_ = measurements.without_unit;
    add_rows(measurements);
    hold_out();
}

void Problem::add_rows(const Measurements& measurements) {
    constexpr std::size_t most_cases = 1000;
    constexpr std::size_t most_observations = 20'000;
    // In the order of their values, so that the order of the rows decides nothing.
    std::map<std::vector<std::pair<double, std::string>>, std::vector<const Measurements::Row*>> groups;
    std::map<std::string, double> scales;
    std::size_t figures = 0;
    for (const Measurements::Row& row : measurements.rows) {
        std::vector<std::pair<double, std::string>> place;
        for (const Override& setting : row.settings)
            place.emplace_back(number_in(setting.text).value_or(0), canonical(setting.text));
        groups[place].push_back(&row);
        for (const Figure& figure : row.figures)
            scales[figure.name] = std::max(scales[figure.name], std::abs(figure.value));
        figures += row.figures.size();
        if (groups.size() > most_cases || figures > most_observations) {
            throw InputError({options_.measured, row.line},
                             fmt::format("a fit takes at most {} different settings and {} measurements; use fewer",
                                         group_digits(most_cases), group_digits(most_observations)));
        }
    }
    for (const Override& setting : measurements.rows.front().settings) {
        if (std::ranges::any_of(unknowns, [&](const Unknown& one) { return one.setting.name == setting.key; }))
            throw InputError({"--fit " + setting.key}, "the measurements have a column for it, so it is known already");
    }
    for (const auto& [place, rows] : groups) {
        for (const Measurements::Row* row : rows) {
            for (const Figure& figure : row->figures)
                observations.push_back(
                    {cases.size(), row->line, figure, scales[figure.name] > 0 ? scales[figure.name] : 1});
        }
        cases.push_back({rows.front()->line, rows.front()->settings});
    }
}

/// Takes cases that are spread evenly, and leaves the fit more of them than it has unknowns.
void Problem::hold_out() {
    const double share = located_at({"--holdout " + options_.holdout}, [&] {
        const double value = parse_quantity(options_.holdout, Unit::ratio);
        if (value < 0 || value > 0.5) throw InputError("write a share from 0% to 50%");
        return value;
    });
    const auto total = static_cast<double>(cases.size());
    const double spare = std::max(total - static_cast<double>(unknowns.size()) - 1, 0.0);
    const double count = share == 0 ? 0 : std::min(std::max(std::round(share * total), 1.0), spare);
    for (int taken = 0; taken < count; ++taken)
        cases[static_cast<std::size_t>((taken + 0.5) * total / count)].held_out = true;
}

Words Problem::arguments(const Case& one, const Vector& values) const {
    std::vector<Override> settings = options_.overrides;
    settings.insert(settings.end(), one.settings.begin(), one.settings.end());
    for (std::size_t index = 0; index < values.size(); ++index)
        settings.push_back({unknowns[index].setting.name, unknowns[index].text(values[index])});
    return run_arguments(options_.scenario, settings);
}

std::vector<Outcome> Problem::run(const std::vector<Words>& all) {
    const std::string error =
        std::isinf(least_error_) ? "" : fmt::format(", with an error of {:.2f}% so far", 100 * least_error_);
    const std::string state = fmt::format("{} runs{}", runs, error);
    runs += all.size();
    return runner_->run_all(all, [&] { progress_.update(state, -1); });
}

Problem::Predictions Problem::predict_as_given() {
    std::vector<Words> all;
    for (const Case& one : cases) all.push_back(arguments(one, {}));
    const std::vector<Outcome> outcomes = run(all);
    Predictions twin;
    for (const Observation& observation : observations) {
        const Outcome& outcome = outcomes[observation.case_index];
        twin.push_back(outcome.value(observation.measured.name));
        if (twin.back()) continue;
        throw InputError(
            {options_.measured, observation.line},
            fmt::format("the twin gives no {} for this row ({}{}); correct the row, or try: {}",
                        observation.measured.name, outcome.status, outcome.note.empty() ? "" : ": " + outcome.note,
                        command_text("run", all[observation.case_index])));
    }
    refuse_wrong_units(twin);
    return twin;
}

void Problem::refuse_wrong_units(const Predictions& twin) const {
    const double far = std::log(100);
    for (std::size_t index = 0; index < observations.size(); ++index) {
        const auto& [name, value, unit] = observations[index].measured;
        if (std::ranges::count(without_unit_, name) == 0 || std::abs(observations[index].residual(twin[index])) < far)
            continue;
        throw InputError(
            {options_.measured, observations[index].line},
            fmt::format(
                "{} has no unit, so this is {}, where the twin has {}; write the unit into the header, in brackets",
                name, format_quantity(value, unit), format_quantity(*twin[index], unit)));
    }
}

Problem::Predictions Problem::predict(const Vector& values) {
    std::vector<Words> all;
    for (const Case& one : cases) all.push_back(arguments(one, values));
    const std::vector<Outcome> outcomes = run(all);
    Predictions twin;
    for (const Observation& observation : observations)
        twin.push_back(outcomes[observation.case_index].value(observation.measured.name));
    return twin;
}

std::vector<Vector> Problem::residuals(const std::vector<Vector>& candidates) {
    std::vector<Words> all;
    std::map<Vector, std::map<std::size_t, std::size_t>> run_of_case;
    for (const Vector& values : candidates) {
        if (residuals_.contains(values) || run_of_case.contains(values)) continue;
        for (std::size_t index = 0; index < cases.size(); ++index) {
            if (cases[index].held_out) continue;
            run_of_case[values][index] = all.size();
            all.push_back(arguments(cases[index], values));
        }
    }
    const std::vector<Outcome> outcomes = run(all);
    for (const auto& [values, places] : run_of_case) {
        Vector& misses = residuals_[values];
        for (const Observation& one : observations) {
            if (places.contains(one.case_index))
                misses.push_back(one.residual(outcomes[places.at(one.case_index)].value(one.measured.name)));
        }
        least_error_ = std::min(least_error_, std::sqrt(sum_of_squares(misses) / static_cast<double>(misses.size())));
    }
    std::vector<Vector> found;
    found.reserve(candidates.size());
    for (const Vector& values : candidates) found.push_back(residuals_.at(values));
    return found;
}

}  // namespace twinbed::explore
