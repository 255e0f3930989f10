#include "models/core/snapshot.h"

#include <algorithm>

namespace twinbed {

/// Returns the earlier snapshot's value. The two line up until the first obstacle, because a queue adds its length
/// before its items.
std::optional<std::int64_t> Snapshot::add(std::int64_t value) {
    fields_.push_back({value});
    if (!before_ || obstacle_) return std::nullopt;
    return before_->fields_.at(fields_.size() - 1).value;
}

void Snapshot::same(std::int64_t value, const char* why) {
    if (add(value).value_or(value) != value) not_yet(why);
}

void Snapshot::grew(std::int64_t value, std::int64_t least, const char* why) {
    if (const auto earlier = add(value); earlier && least > 0 && value - *earlier < least) refuse(why);
}

void Snapshot::counts(std::int64_t& value, std::int64_t end) {
    const std::int64_t earlier = before_ ? before_->counts_.at(counts_.size()).value : value;
    counts_.push_back({value, value - earlier, end, &value});
}

void Snapshot::add_time(Kind kind, Cycle& cycle, const Clock& clock) {
    const Cycle earlier = add(cycle).value_or(cycle);
    if (earlier == cycle) return;
    if (cycle < earlier || cycle == no_cycle) return not_yet("does not do the same in every period");
    fields_.back() = {cycle, kind, cycle - earlier, &cycle, &clock, place_};
}

void Snapshot::serves(Time& free_at, std::int64_t& busy_ps) {
    counts(busy_ps);
    const std::int64_t worked = counts_.back().change;
    moves(free_at);
    Field& field = fields_.back();
    if (field.change == 0) return;
    if (field.change == worked) {
        field.kind = Kind::paces;
    } else if (Time{field.change - worked} < ample_rest()) {
        refuse("is all but saturated, so it never forgets a delay");
    }
}

void Snapshot::ends_at(Time time) {
    if (time > now_) end_ = std::min(end_, time);
    if (time >= start_ && time <= now_) not_yet("does something else in between");
}

void Snapshot::obstruct(const char* why, Obstacle::Kind kind) {
    if (before_ && !obstacle_) obstacle_ = {place_, why, kind};
}

void Snapshot::find_period() {
    for (const Field& field : fields_) {
        if (field.kind != Kind::paces) continue;
        if (!pacer_) {
            pacer_ = field.clock;
            period_cycles_ = field.change;
        }
        enter(*field.place);
        if (!shares_pacers_clock(field)) return refuse("keeps a pace of its own, in another clock than the rest");
        if (field.change != period_cycles_)
            return not_yet("keeps a pace that has no short period in common with the rest");
    }
    if (!pacer_) refuse("has no traffic whose pace is exact");
}

void Snapshot::conclude() {
    if (!obstacle_) find_period();
    if (obstacle_) return;
    const Time expected = period();
    for (const Field& field : fields_) {
        if (field.kind != Kind::moves || std::abs((field.clock->span(field.change) - expected).ps) <= jitter_.ps)
            continue;
        enter(*field.place);
        return not_yet("drifts against the rest of the traffic");
    }
}

bool Snapshot::has_rates_of(const Snapshot& other) const {
    return std::ranges::equal(counts_, other.counts_, [&](const Count& ours, const Count& theirs) {
        return __int128_t{ours.change} * other.period_cycles_ == __int128_t{theirs.change} * period_cycles_;
    });
}

/// After a jump, the times with jitter are slightly off, and the packets in flight have old contents. One more period
/// is left in which both pass.
std::int64_t Snapshot::periods_until(Time limit) const {
    if (is_held_off_) return 0;
    std::int64_t periods = (std::min(limit, end_) - now_ - ample_rest()).ps / (period().ps + 1);
    for (const Count& count : counts_) {
        if (count.change > 0) periods = std::min(periods, (count.end - 1 - count.value) / count.change);
    }
    return std::max<std::int64_t>(periods - 1, 0);
}

void Snapshot::jump(std::int64_t periods) const {
    for (const Count& count : counts_) *count.address = count.value + periods * count.change;
    const Cycle cycles = periods * period_cycles_;
    const Time span = pacer_->span(cycles);
    for (const Field& field : fields_) {
        if (field.kind == Kind::other) continue;
        // Other clocks are left a little early. Were they late, they could starve what sets the pace.
        const Clock& clock = *field.clock;
        *field.address =
            field.value + (shares_pacers_clock(field) ? cycles : clock.next_cycle(clock.edge(0) + span) - 1);
    }
}

}  // namespace twinbed
