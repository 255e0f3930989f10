#include "models/core/agenda.h"

#include <algorithm>
#include <utility>

#include "models/core/arena.h"
#include "models/core/error.h"
#include "models/core/snapshot.h"

namespace twinbed {

Agenda agenda;

Task::Task(Block* block, const Clock& clock, Run run) : block_(block), run_(run), clock_(clock) { agenda.add(*this); }

void Task::move_to(Cycle cycle) {
    if (cycle_ != no_cycle) lane_->remove(*this);
    cycle_ = cycle;
    if (cycle != no_cycle) lane_->insert(*this, clock_.edge(cycle));
}

void Task::show_task(Snapshot& snapshot) {
    snapshot.moves(time_);
    snapshot.moves(cycle_, clock_);
    if (time_ < snapshot.start() && cycle_ != no_cycle) snapshot.ends_at(clock_.edge(cycle_));
}

void Lane::make_room() {
    const std::ptrdiff_t queued = next_ - queue_.data();
    queue_.emplace_back();
    next_ = queue_.data() + queued;
}

/// With many lanes, one's tasks have left the cache by the time of its next window.
void Lane::prefetch() const {
    for (const Slot* slot = next_; slot->task; --slot) {
        const auto* task = reinterpret_cast<const char*>(slot->task);
        for (const std::ptrdiff_t offset : {0, 64, 128, 256}) __builtin_prefetch(task + offset);
    }
}

void Lane::remove(Task& task) {
    Slot* place = std::ranges::find(queue_.data(), next_, &task, &Slot::task);
    std::copy(place + 1, next_ + 1, place);
    --next_;
}

void Agenda::add(Task& task) {
    tasks_.push_back(&task);
    task.lane_ = &lanes_.front();
    task.lane_->make_room();
}

bool Agenda::can_follow_plan() const {
    const auto is_planned = [this](const Task* task) { return plan_.lanes.contains(task->block_->path()); };
    return !exact_ && std::min(plan_.window, lookahead_) > Time{} && std::ranges::all_of(tasks_, is_planned);
}

void Agenda::elaborate(bool exact) {
    exact_ = exact;
    // A private task may have run long before the others of its instant, so it has to go first in every mode.
    std::stable_partition(tasks_.begin(), tasks_.end(), [](const Task* task) { return task->is_private(); });
    const bool follows_plan = can_follow_plan();
    for (std::uint32_t rank = 0; Task * task : tasks_) {
        const std::size_t lane = follows_plan ? plan_.lanes.at(task->block_->path()) : 0;
        while (lanes_.size() <= lane) lanes_.emplace_back();
        task->rank_ = rank++;
        task->lane_ = &lanes_[lane];
        if (lane != 0) task->lane_->make_room();
        if (task->is_private()) task->inline_limit_ = &task->lane_->inline_limit_;
    }
    sort_tasks();  // constructors may have set timers before there were ranks and lanes
    constexpr std::size_t many_lanes = 16;
    if (lanes_.size() > many_lanes) move_heap_to_huge_pages();
}

void Agenda::sort_tasks() {
    for (Lane& lane : lanes_) lane.next_ = lane.queue_.data();
    for (Task* task : tasks_) task->move_to(std::exchange(task->cycle_, no_cycle));
}

Time Agenda::next_time() const {
    Time next = Time::never();
    for (const Lane* lane : busy_) next = std::min(next, lane->next_time());
    return next;
}

Time Agenda::undisturbed_until() const {
    return std::min({running_->next_time(), horizon_, std::max(window_end_, next_time())});
}

void Agenda::lower_horizon(Time time) {
    hosts_run_at_ = std::min(hosts_run_at_, time);
    stop_at(time);
}

void Agenda::stop_at(Time time) {
    horizon_ = std::min(horizon_, time);
    alone_until_ = std::min(alone_until_, time);
    if (running_) running_->inline_limit_ = std::min(running_->inline_limit_, time);
}

Time Agenda::drain(Time now, Time horizon) {
    hosts_run_at_ = horizon_ = horizon;
    has_acted_ |= next_time() < horizon_;
    if (!exact_) {
        while (next_time() < hosts_run_at_) next_time() < fast_forward.cut() ? run_to_cut() : look_for_steady_traffic();
    } else if (next_time() == now && now < horizon_) {
        present_ = now;
        running_ = &lanes_.front();
        act(*running_);
    }
    running_ = nullptr;
    if (const Time next = next_time(); next != Time::never()) return next;
    // The kernel's time has to end where an exact run would leave it.
    return find_last_action() > now ? last_action_ : Time::never();
}

void Agenda::run_to_cut() {
    horizon_ = std::min(hosts_run_at_, fast_forward.cut());
    while (next_time() < horizon_) busy_.size() == 1 ? run_alone(*busy_.front()) : run_window();
}

void Agenda::look_for_steady_traffic() {
    running_ = *std::ranges::min_element(busy_, {}, &Lane::next_time);
    if (fast_forward.look(*running_->next_->task, running_->next_time(), hosts_run_at_)) sort_tasks();
}

/// Hosts often run while no model has work, and must not pay for every task each time.
Time Agenda::find_last_action() {
    if (!std::exchange(has_acted_, false)) return last_action_;
    for (const Task* task : tasks_) last_action_ = std::max(last_action_, task->time_);
    return last_action_;
}

/// While no other lane has work, there is no need for windows.
void Agenda::run_alone(Lane& lane) {
    running_ = &lane;
    alone_until_ = horizon_;
    while (lane.next_time() < alone_until_) {
        present_ = lane.next_time();
        lane.inline_limit_ = std::min(alone_until_, present_ + lookahead_);
        act(lane);
    }
    lane.inline_limit_ = Lane::no_inlining;
}

/// The hub already has all its work for the window. Once that is done, the other lanes have all of theirs.
void Agenda::run_window() {
    present_ = next_time();
    window_end_ = present_ + std::min(plan_.window, lookahead_);
    run_to_end_of_window(lanes_.front());
    // Only the hub can still join the list, with work for a later window.
    const std::size_t busy = busy_.size();
    for (std::size_t index = 0; index < busy; ++index) {
        if (index + 1 < busy) busy_[index + 1]->prefetch();
        run_to_end_of_window(*busy_[index]);
    }
    for (Lane* lane : busy_) lane->is_busy_ = lane->next_time() != Time::never();
    std::erase_if(busy_, [](const Lane* lane) { return !lane->is_busy_; });
}

void Agenda::run_to_end_of_window(Lane& lane) {
    running_ = &lane;
    lane.inline_limit_ = std::min(horizon_, present_ + lookahead_);
    while (lane.next_time() < std::min(window_end_, horizon_)) act(lane);
    lane.inline_limit_ = Lane::no_inlining;
}

inline void Agenda::act(Lane& lane) {
    const auto [time, task] = *lane.next_;
    if (time < lane.present_) [[unlikely]]
        refuse_past(*task);
    lane.present_ = time;
    --lane.next_;
    task->run_(*task, std::exchange(task->cycle_, no_cycle), time);
    if (--until_heartbeat_ <= 0) [[unlikely]]
        beat();
}

void Agenda::beat() {
    constexpr int actions_per_heartbeat = 4096;
    until_heartbeat_ = actions_per_heartbeat;
    fast_forward.tick(present_ + lookahead_);
    stop_at(fast_forward.cut());
    // A heartbeat can end the run.
    if (heartbeat && present_ >= fast_forward.settled_at()) heartbeat();
}

void Agenda::note_work(Lane& lane, Time time) {
    if (!std::exchange(lane.is_busy_, true)) {
        busy_.push_back(&lane);
        alone_until_ = present_;
    }
    if (!running_ && work_added) work_added(time);
}

void Agenda::refuse_past(const Task& task) {
    throw ModelError(task.block_->path() + " was given work for a time that has passed");
}

}  // namespace twinbed
