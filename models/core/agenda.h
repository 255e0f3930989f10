#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/core/block.h"
#include "models/core/clock.h"

namespace twinbed {

class Task;

/// Runs every model's handlers in time order, ahead of the SystemC kernel but never past anything that a host could
/// see. docs/architecture.md gives the rules that keep this exact.
class Agenda : Pinned {
public:
    /// Even with nothing that wakes a host, an endless source has to come back to the agenda for its heartbeats.
    static constexpr Time longest_lookahead = 10_us;

    /// The time of the action last taken from the heap. Nothing will happen before it any more.
    Time present() const { return present_; }

    /// When the next action is due, if any is.
    Time next_time() const { return heap_.empty() ? Time::never() : time_of(heap_.front().key); }

    /// Whatever can wake a host says how soon after an action, so that no block runs further ahead than that.
    void declare_wake_latency(Time latency) { lookahead_ = std::min(lookahead_, latency); }

    /// A host will run at this time.
    void lower_horizon(Time time);

    /// Ranks the tasks and finds the private ones. An exact agenda takes one action per kernel activation.
    void elaborate(bool exact);

    /// Takes the actions that are due strictly before `horizon`. Returns when it needs the kernel to call again.
    Time drain(Time now, Time horizon);

    /// Called when a host has given the agenda work for this time.
    std::function<void(Time)> work_added;

    /// Called after every few thousand actions, between two of them.
    std::function<void()> heartbeat;

private:
    friend class Task;

    using Key = __uint128_t;  // the time, then the rank
    struct Slot {
        Key key;
        Task* task;
    };

    static constexpr Time no_inlining{-1};
    static Time time_of(Key key) { return {static_cast<std::int64_t>(key >> 64)}; }

    void act();
    void schedule(Task& task, Time time);
    void remove(Task& task);
    void settle(std::size_t index, Slot slot);
    void place(std::size_t index, Slot slot);

    std::vector<Task*> tasks_;
    std::vector<Slot> heap_;
    Time present_;
    Time last_action_;
    Time horizon_;
    Time inline_limit_ = no_inlining;
    Time lookahead_ = longest_lookahead;
    bool exact_ = false;
    bool draining_ = false;
    std::uint32_t actions_ = 0;
};

extern Agenda agenda;

/// What the agenda schedules: an input port or a timer. It counts time in the cycles of its clock.
class Task : Pinned {
public:
    Task(Block* block, const Clock& clock);
    virtual ~Task() = default;

    const Clock& clock() const { return clock_; }

    /// The time of the action in progress.
    Time time() const { return time_; }

    /// Puts the task on the agenda at the time that it is now due, or takes it off.
    void reschedule() {
        if (!running_) schedule(due());
    }

protected:
    /// Counts one more way in which other blocks can make this task's block run.
    void add_input() { ++block_->inputs_; }

    /// Work has come for this cycle, which is `time`: runs it at once where the rules allow that.
    void hand_over(Cycle cycle, Time time) {
        if (is_private_ && index_ == unscheduled && time < agenda.inline_limit_) return run(cycle, time);
        schedule(cycle);
    }

    bool running() const { return running_; }

private:
    friend class Agenda;
    static constexpr std::size_t unscheduled = ~std::size_t{0};

    /// The cycle of the next action, as far as it is known.
    virtual Cycle due() const = 0;

    /// Takes one action, and returns due().
    virtual Cycle act(Cycle now) = 0;

    /// Acts, and lets a private task go on with whatever else it has before the limit.
    void run(Cycle cycle, Time time) {
        running_ = true;
        do {
            time_ = time;
            cycle = act(cycle);
            if (cycle == no_cycle) break;
            time = clock_.edge(cycle);
        } while (is_private_ && time < agenda.inline_limit_);
        running_ = false;
        if (cycle != no_cycle || index_ != unscheduled) schedule(cycle);
    }

    void schedule(Cycle cycle);
    bool works_alone() const { return block_->inputs_ == 1 && !block_->shared_; }

    Block* block_;
    const Clock& clock_;
    Time time_;
    Cycle cycle_ = no_cycle;  // while scheduled
    std::size_t index_ = unscheduled;
    std::uint32_t rank_ = 0;
    bool is_private_ = false;
    bool running_ = false;
};

/// For tasks that count plain time.
inline constexpr Clock picosecond_clock;

}  // namespace twinbed
