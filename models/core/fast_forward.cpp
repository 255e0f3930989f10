#include "models/core/fast_forward.h"

#include <set>

#include "models/core/agenda.h"
#include "models/core/snapshot.h"

namespace twinbed {
namespace {

/// A snapshot takes about as long as a tick's actions for each this many tasks.
constexpr std::int64_t tasks_per_tick = 64;
constexpr std::int64_t most_patience = 256;

// The end of a window moves on action by action, until the snapshots agree or its budget of fields is spent.
constexpr std::int64_t least_budget = 300'000;
constexpr std::int64_t budget_per_tick = 2'000;
constexpr std::int64_t cost_of_step = 10;

std::int64_t least_patience() { return 2 + std::ssize(agenda.tasks()) / tasks_per_tick; }

}  // namespace

FastForward::FastForward() = default;
FastForward::~FastForward() = default;

void FastForward::enable(const std::vector<Declaration*>& declarations) {
    declarations_ = declarations;
    for (Declaration* declaration : declarations) {
        if (auto* steady = dynamic_cast<Steady*>(declaration)) blocks_.push_back(steady);
    }
    patience_ = least_patience();
    report_.obstacle = "no traffic went on for long without a host or a fault acting";
}

/// Hosts that act often must not make the run pay for a snapshot each time.
void FastForward::start_again() {
    if (cut_ != Time::never()) patience_ = std::max(least_patience(), std::min(patience_ * 2, most_patience));
    ticks_ = trust_ = 0;
    is_watching = false;
    cut_ = Time::never();
    at_start_.reset();
    last_steady_.reset();
}

void FastForward::tick(Time untouched) {
    search_.budget += budget_per_tick;
    if (patience_ == 0 || cut_ != Time::never()) return;
    if (++ticks_ == 1) calm_since_ = untouched;
    if (ticks_ == 1 || ticks_ < patience_) return;
    is_watching = true;
    first_window_ = window_ =
        std::max(Time{(untouched - calm_since_).ps / (ticks_ - 1) * (least_patience() - 1)}, 1_us);
    cut_ = untouched;
}

bool FastForward::look(const Task& next, Time now, Time horizon) {
    if (!at_start_) {
        open_window(next, now);
        return false;
    }
    search_.budget -= cost_of_step;
    if (&next == search_.task) {
        std::unique_ptr<Snapshot> snapshot = take_snapshot(now);
        const std::optional<Snapshot::Obstacle> obstacle = snapshot->obstacle();
        if (!obstacle) return try_jump(std::move(snapshot), horizon);
        const bool may_pass = obstacle->kind == Snapshot::Obstacle::Kind::passes;
        search_.is_interrupted = obstacle->kind == Snapshot::Obstacle::Kind::interrupts;
        if (!may_pass || snapshot->size() >= search_.furthest) {
            search_.furthest = snapshot->size();
            search_.obstacle = *obstacle->place + " " + obstacle->why;
        }
        search_.budget = !may_pass ? 0 : search_.budget - snapshot->size() - std::ssize(agenda.tasks());
    }
    cut_ = now + 1_ps;
    if (search_.budget <= 0) give_up_window(now);
    return false;
}

void FastForward::open_window(const Task& next, Time now) {
    at_start_ = take_snapshot(now);
    search_ = {.task = &next, .budget = least_budget, .obstacle = "the traffic did not repeat itself"};
    cut_ = now + window_;
}

void FastForward::give_up_window(Time now) {
    note_obstacle(now - at_start_->now(), std::move(search_.obstacle));
    at_start_.reset();
    last_steady_.reset();
    calm_since_ = now;
    if (search_.is_interrupted) cut_ += first_window_;
    window_ = search_.is_interrupted ? std::max(Time{window_.ps / 4}, 1_us) : std::min(window_ * 2, longest_run);

    trust_ = std::max(trust_ - 1, 0);
}

void FastForward::note_obstacle(Time stretch, std::string obstacle) {
    if (stretch < longest_stretch_) return;
    longest_stretch_ = stretch;
    report_.obstacle = std::move(obstacle);
}

std::unique_ptr<Snapshot> FastForward::take_snapshot(Time now) const {
    auto snapshot = std::make_unique<Snapshot>(at_start_.get(), calm_since_, at_start_ ? at_start_->now() : now, now);
    std::set<const Block*> active;
    for (const Task* task : agenda.tasks()) {
        if (task->time() >= snapshot->start()) active.insert(task->block());
    }
    std::set<const Block*> unwilling = active;
    for (const Steady* steady : blocks_) unwilling.erase(steady->block);
    for (const Task* task : agenda.tasks()) {
        snapshot->enter(task->block()->path());
        if (unwilling.contains(task->block())) snapshot->refuse("is at work, and none of its work can be skipped");
    }
    // Blocks go first, because they tell the tasks their roles and the snapshot its jitter.
    const auto show_all = [&](const auto& parts, const auto& show) {
        for (auto part = parts.begin(); part != parts.end() && !snapshot->obstacle(); ++part) show(**part);
    };
    show_all(blocks_, [&](const Steady& steady) {
        snapshot->enter(steady.place());
        steady.show_block(*snapshot, active.contains(steady.block));
    });
    show_all(agenda.tasks(), [&](Task& task) {
        snapshot->enter(task.block()->path());
        task.show_task(*snapshot);
    });
    show_all(declarations_, [&](Declaration& declaration) {
        snapshot->enter(declaration.place());
        declaration.show(*snapshot);
    });
    if (at_start_) snapshot->conclude();
    return snapshot;
}

/// Something that happened once in a window would be multiplied by the jump, so two windows have to agree.
bool FastForward::try_jump(std::unique_ptr<Snapshot> snapshot, Time horizon) {
    const Time now = snapshot->now();
    const Time period = snapshot->period();
    const bool is_confirmed = last_steady_ && snapshot->has_rates_of(*last_steady_);
    const bool is_spared = now < spared_.second;
    const std::int64_t periods =
        is_confirmed ? snapshot->periods_until(is_spared ? std::min(horizon, spared_.first) : horizon) : 0;
    if (is_confirmed) trust_ = 2;
    if (!is_confirmed) calm_since_ = snapshot->start();
    if (is_spared && now >= spared_.first) note_obstacle(Time::never(), "a waveform or a capture was being recorded");
    if (periods == 0)
        note_obstacle(period, "something else always came soon: a host, a fault, a timed packet or the end");
    at_start_.reset();
    last_steady_ = std::move(snapshot);
    cut_ = now;
    if (periods == 0) return false;

    last_steady_->jump(periods);
    ++report_.jumps;
    report_.skipped += period * periods;
    settled_at_ = now + period * (periods + 1);
    // What the jump stopped short of comes within one more period.
    cut_ = settled_at_ + period;
    window_ = std::max(Time{window_.ps / 8 * 7}, 1_us);
    patience_ = least_patience();
    return true;
}

}  // namespace twinbed
