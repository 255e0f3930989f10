#include "tb/explore/sweep/points.h"

#include "tb/explore/values.h"

namespace twinbed::explore {
namespace {

int badness(const Outcome& outcome) {
    if (outcome.has_result()) return outcome.status == "passed" ? 0 : 1;
    return outcome.status == "pending" ? 3 : 2;
}

/// A finding that only some seeds raise counts as 0 in the others. A metric hides a counter of its name.
void add_counts(std::vector<Numbers>& counts, std::map<std::string, Estimate>& estimates) {
    std::map<std::string, Estimate> more;
    for (const Numbers& run : counts) {
        for (const auto& entry : run) more[entry.first];
    }
    for (Numbers& run : counts) {
        for (auto& [name, estimate] : more) estimate.add(run[name]);
    }
    estimates.merge(more);
}

}  // namespace

Numbers Trial::all_numbers() const {
    Numbers all = keys;
    all.insert(numbers.begin(), numbers.end());
    return all;
}

Point Points::at(std::size_t index) const {
    Point point;
    point.index = index;
    if (plan_.search) {
        search(point);
    } else {
        point.trial = try_step(point, 0);
    }
    return point;
}

std::vector<std::size_t> Points::missing(std::size_t index) const {
    if (plan_.search) return at(index).missing;
    std::vector<std::size_t> runs;
    for (std::size_t repeat = 0; repeat < plan_.repeat; ++repeat) {
        if (!journal_.has(number_of(index, 0, repeat))) runs.push_back(number_of(index, 0, repeat));
    }
    return runs;
}

std::size_t Points::number_of(std::size_t index, std::size_t step, std::size_t repeat) const {
    return (index * step_count() + step) * plan_.repeat + repeat;
}

Words Points::arguments_of(std::size_t run) const {
    return plan_.arguments(plan_.values(point_of(run), run / plan_.repeat % step_count()), run % plan_.repeat);
}

Trial Points::trial(std::size_t index, std::size_t step, std::size_t first_repeat, std::size_t repeats) const {
    Trial trial;
    trial.values = plan_.values(index, step);
    std::map<std::string, Estimate> estimates;
    std::vector<Numbers> counts;
    for (std::size_t repeat = first_repeat; repeat < first_repeat + repeats; ++repeat) {
        const std::size_t run = number_of(index, step, repeat);
        Outcome outcome = journal_.has(run) ? journal_.get(run) : Outcome{};
        for (const Figure& metric : outcome.metrics) estimates[metric.name].add(metric.value);
        if (outcome.has_result()) counts.push_back(outcome.numbers);
        if (repeat != first_repeat && badness(outcome) <= badness(trial.shown)) continue;
        trial.shown = std::move(outcome);
        trial.shown_repeat = repeat;
    }
    add_counts(counts, estimates);
    for (const auto& [name, estimate] : estimates) {
        trial.numbers[name] = estimate.mean();
        if (estimate.margin()) trial.margins[name] = *estimate.margin();
    }
    for (std::size_t key = 0; const Axis* axis : plan_.keys()) {
        if (const std::optional<double> number = number_in(trial.values[key++])) trial.keys[axis->key] = *number;
    }
    return trial;
}

Trial Points::try_step(Point& point, std::size_t step) const {
    point.steps.push_back(step);
    for (std::size_t repeat = 0; repeat < plan_.repeat; ++repeat) {
        const std::size_t run = number_of(point.index, step, repeat);
        if (!journal_.has(run)) point.missing.push_back(run);
    }
    return trial(point.index, step, 0, plan_.repeat);
}

/// Bisects between an end at which the condition holds and one at which it does not. A run without a result ends that.
void Points::search(Point& point) const {
    std::size_t good = 0;
    std::size_t bad = step_count() - 1;
    Trial first = try_step(point, good);
    Trial last = try_step(point, bad);
    if (!first.shown.has_result() || !last.shown.has_result()) {
        point.trial = first.shown.has_result() || last.shown.status == "pending" ? std::move(last) : std::move(first);
        return;
    }
    if (holds(first) == holds(last)) {
        point.limit = holds(last) ? "beyond" : "none";
        point.trial = holds(last) ? std::move(last) : std::move(first);
        return;
    }
    if (holds(last)) std::swap(good, bad);
    point.trial = holds(last) ? std::move(last) : std::move(first);
    while (std::max(good, bad) - std::min(good, bad) > 1) {
        const std::size_t middle = (good + bad) / 2;
        Trial next = try_step(point, middle);
        const bool is_cut_short = !next.shown.has_result();
        const bool is_good = holds(next);
        (is_good ? good : bad) = middle;
        if (is_good || is_cut_short) point.trial = std::move(next);
        if (is_cut_short) return;
    }
    point.limit = "found";
    point.fails_at = plan_.search->values[bad];
}

}  // namespace twinbed::explore
