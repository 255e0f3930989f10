#include "models/core/agenda.h"

#include <algorithm>
#include <utility>

#include "models/core/error.h"

namespace twinbed {

Agenda agenda;

Task::Task(Block* block, const Clock& clock, Run run) : block_(block), run_(run), clock_(clock) { agenda.add(*this); }

void Task::move_to(Cycle cycle) {
    if (cycle_ != no_cycle) agenda.remove(*this);
    cycle_ = cycle;
    if (cycle != no_cycle) agenda.insert(*this, clock_.edge(cycle));
}

void Agenda::add(Task& task) {
    tasks_.push_back(&task);
    const std::ptrdiff_t queued = next_ - queue_.data();
    queue_.emplace_back();
    next_ = queue_.data() + queued;
}

void Agenda::elaborate(bool exact) {
    exact_ = exact;
    for (Task* task : tasks_) task->is_private_ = task->works_alone();
    // A private task may have run long before the others of its instant, so it has to go first in every mode.
    std::stable_partition(tasks_.begin(), tasks_.end(), [](const Task* task) { return task->is_private_; });
    for (std::uint32_t rank = 0; rank < tasks_.size(); ++rank) tasks_[rank]->rank_ = rank;
    // Constructors may have set timers before there were ranks.
    std::ranges::sort(queue_.data() + 1, next_ + 1, std::greater(),
                      [](const Slot& slot) { return std::pair(slot.time, slot.task->rank_); });
}

void Agenda::lower_horizon(Time time) {
    horizon_ = std::min(horizon_, time);
    inline_limit_ = std::min(inline_limit_, time);
}

Time Agenda::drain(Time now, Time horizon) {
    horizon_ = horizon;
    draining_ = true;
    if (!exact_) {
        while (next_time() < horizon_) {
            inline_limit_ = std::min(horizon_, next_time() + lookahead_);
            act();
        }
    } else if (next_time() == now && now < horizon_) {
        act();
    }
    draining_ = false;
    inline_limit_ = no_inlining;
    if (next_time() != Time::never()) return next_time();
    // The kernel's time has to end where an exact run would leave it.
    Time last_action;
    for (const Task* task : tasks_) last_action = std::max(last_action, task->time_);
    return last_action > now ? last_action : Time::never();
}

inline void Agenda::act() {
    constexpr int actions_per_heartbeat = 4096;
    Task& task = *next_->task;
    if (next_time() < present_) [[unlikely]]
        refuse_past(task);
    present_ = next_->time;
    --next_;
    task.run_(task, std::exchange(task.cycle_, no_cycle), present_);
    if (--until_heartbeat_ > 0) [[likely]]
        return;
    until_heartbeat_ = actions_per_heartbeat;
    if (heartbeat) heartbeat();
}

void Agenda::tell_kernel(Time time) const {
    if (work_added) work_added(time);
}

void Agenda::refuse_past(const Task& task) {
    throw ModelError(task.block_->path() + " was given work for a time that has passed");
}

void Agenda::remove(Task& task) {
    Slot* place = std::ranges::find(queue_.data(), next_, &task, &Slot::task);
    std::copy(place + 1, next_ + 1, place);
    --next_;
}

}  // namespace twinbed
