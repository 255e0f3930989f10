#include "models/core/agenda.h"

#include <algorithm>
#include <utility>

#include "models/core/error.h"

namespace twinbed {

Agenda agenda;

Task::Task(Block* block, const Clock& clock) : block_(block), clock_(clock) { agenda.tasks_.push_back(this); }

void Task::schedule(Cycle cycle) {
    if (cycle == no_cycle) {
        if (index_ != unscheduled) agenda.remove(*this);
    } else if (cycle != cycle_) {
        const Time time = clock_.edge(cycle);
        if (time < agenda.present_) throw ModelError(block_->path() + " was given work for a time that has passed");
        cycle_ = cycle;
        agenda.schedule(*this, time);
    }
}

void Agenda::elaborate(bool exact) {
    exact_ = exact;
    for (Task* task : tasks_) task->is_private_ = task->works_alone();
    // A private task may have run long before the others of its instant, so it has to go first in every mode.
    std::ranges::stable_partition(tasks_, &Task::is_private_);
    for (std::uint32_t rank = 0; rank < tasks_.size(); ++rank) tasks_[rank]->rank_ = rank;
    // Constructors may have set timers before there were ranks.
    for (const Slot& slot : std::exchange(heap_, {})) {
        slot.task->index_ = Task::unscheduled;
        schedule(*slot.task, time_of(slot.key));
    }
}

void Agenda::lower_horizon(Time time) {
    horizon_ = std::min(horizon_, time);
    inline_limit_ = std::min(inline_limit_, time);
}

Time Agenda::drain(Time now, Time horizon) {
    horizon_ = horizon;
    draining_ = true;
    if (!exact_) {
        while (next_time() < horizon_) act();
    } else if (next_time() == now && now < horizon_) {
        act();
    }
    draining_ = false;
    inline_limit_ = no_inlining;
    if (!heap_.empty()) return next_time();
    // The kernel's time has to end where an exact run would leave it.
    for (const Task* task : tasks_) last_action_ = std::max(last_action_, task->time_);
    return last_action_ > now ? last_action_ : Time::never();
}

void Agenda::act() {
    constexpr std::uint32_t actions_per_heartbeat = 4096;
    Task& task = *heap_.front().task;
    present_ = next_time();
    if (!exact_) inline_limit_ = std::min(horizon_, present_ + lookahead_);
    // The task keeps its slot while it runs: moving it afterwards is cheaper than removing and adding it.
    task.run(std::exchange(task.cycle_, no_cycle), present_);
    if (++actions_ % actions_per_heartbeat == 0 && heartbeat) heartbeat();
}

void Agenda::schedule(Task& task, Time time) {
    const Slot slot{static_cast<Key>(time.ps) << 64 | task.rank_, &task};
    if (task.index_ == Task::unscheduled) {
        task.index_ = heap_.size();
        heap_.push_back(slot);
    }
    settle(task.index_, slot);
    if (!draining_ && work_added) work_added(time);
}

void Agenda::remove(Task& task) {
    const std::size_t index = std::exchange(task.index_, Task::unscheduled);
    task.cycle_ = no_cycle;
    const Slot last = heap_.back();
    heap_.pop_back();
    if (index < heap_.size()) settle(index, last);
}

/// The heap is our own because tasks move and leave while they are in it, which std::priority_queue cannot do.
void Agenda::settle(std::size_t index, Slot slot) {
    while (index > 0 && slot.key < heap_[(index - 1) / 2].key) {
        place(index, heap_[(index - 1) / 2]);
        index = (index - 1) / 2;
    }
    const std::size_t size = heap_.size();
    for (std::size_t child = 2 * index + 1; child < size; child = 2 * index + 1) {
        if (child + 1 < size && heap_[child + 1].key < heap_[child].key) ++child;
        if (slot.key < heap_[child].key) break;
        place(index, heap_[child]);
        index = child;
    }
    place(index, slot);
}

void Agenda::place(std::size_t index, Slot slot) {
    heap_[index] = slot;
    slot.task->index_ = index;
}

}  // namespace twinbed
