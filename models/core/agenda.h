#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "models/core/block.h"
#include "models/core/clock.h"
#include "models/core/fast_forward.h"

namespace twinbed {

class Task;

/// Tasks that may affect each other at once, and so take their actions in time order.
class Lane : Pinned {
private:
    friend class Agenda;
    friend class Task;

    struct Slot {
        Time time;
        Task* task;
    };

    static constexpr Time no_inlining{-1};

    Time next_time() const { return next_->time; }
    void make_room();
    void prefetch() const;
    inline void insert(Task& task, Time time);
    [[gnu::cold]] void remove(Task& task);

    // Sorted, with the next action last. Most work is for the near future, so this beats a heap.
    std::vector<Slot> queue_{{Time::never(), nullptr}};  // with room for every task
    Slot* next_ = queue_.data();
    Time present_;
    Time inline_limit_ = no_inlining;
    bool is_busy_ = false;  // it is in the agenda's list
};

/// Spreads the models over lanes. Work passes only between lane 0, the hub, and the others. What the hub is given is
/// due no sooner than `window` after its cause. What it gives reaches no shared task in the instant of its cause.
struct LanePlan {
    std::map<std::string, std::size_t> lanes;  ///< by the path of a model
    Time window;
};

/// Runs every model's handlers in time order, ahead of the SystemC kernel but never past anything that a host could
/// see. docs/architecture.md gives the rules that keep this exact.
class Agenda : Pinned {
public:
    /// Even with nothing that wakes a host, an endless source has to come back to the agenda for its heartbeats.
    static constexpr Time longest_lookahead = 10_us;

    /// Nothing will happen before this time any more.
    Time present() const { return present_; }

    /// When the next action is due, if any is.
    Time next_time() const;

    /// For a handler that runs ahead by itself: before this, no other action can affect it and no host runs.
    Time undisturbed_until() const;

    /// Whatever can wake a host says how soon after an action, so that no block runs further ahead than that.
    void declare_wake_latency(Time latency) { lookahead_ = std::min(lookahead_, latency); }

    /// A host will run at this time.
    void lower_horizon(Time time);

    /// Takes effect at elaboration. Without a plan there is one lane.
    void plan_lanes(LanePlan plan) { plan_ = std::move(plan); }

    /// Ranks the tasks and finds the private ones. An exact agenda takes one action per kernel activation.
    void elaborate(bool exact);

    /// Takes the actions that are due strictly before `horizon`. Returns when it needs the kernel to call again.
    Time drain(Time now, Time horizon);

    /// Called when a host has given the agenda work for this time.
    std::function<void(Time)> work_added;

    /// Called after every few thousand actions, between two of them.
    std::function<void()> heartbeat;

    FastForward fast_forward;

    const std::vector<Task*>& tasks() const { return tasks_; }

private:
    friend class Lane;
    friend class Task;

    void add(Task& task);
    bool can_follow_plan() const;
    void sort_tasks();
    void run_to_cut();
    void look_for_steady_traffic();
    void stop_at(Time time);
    [[gnu::noinline]] void beat();
    void run_alone(Lane& lane);
    void run_window();
    void run_to_end_of_window(Lane& lane);
    [[gnu::always_inline]] inline void act(Lane& lane);
    Time find_last_action();
    void note_work(Lane& lane, Time time);
    [[noreturn]] static void refuse_past(const Task& task);

    std::vector<Task*> tasks_;
    LanePlan plan_;
    std::deque<Lane> lanes_ = std::deque<Lane>(1);
    std::vector<Lane*> busy_;  // every lane with work, so that idle devices cost nothing
    Lane* running_ = nullptr;
    Time present_;
    Time last_action_;
    Time window_end_;
    Time alone_until_;  // the horizon, until a second lane is given work
    Time hosts_run_at_;
    Time horizon_;  // the same, or sooner for a snapshot
    Time lookahead_ = longest_lookahead;
    bool exact_ = false;
    bool has_acted_ = false;  // since last_action_ was found
    int until_heartbeat_ = 0;
};

extern Agenda agenda;

/// What the agenda schedules: an input port or a timer. It counts time in the cycles of its clock.
class Task : Pinned {
public:
    /// Takes the actions from this cycle on, which is this time, through keep_acting().
    using Run = void (*)(Task&, Cycle, Time);

    Task(Block* block, const Clock& clock, Run run);

    const Clock& clock() const { return clock_; }

    /// The time of the action in progress.
    Time time() const { return time_; }
    Block* block() const { return block_; }

    virtual void show_task(Snapshot& snapshot);

protected:
    ~Task() = default;

    /// Counts one more way in which other blocks can make this task's block run.
    void add_input() { ++block_->inputs_; }

    /// A running task looks for its next action by itself, and must not be given any.
    bool running() const { return running_; }

    /// Puts the task on the agenda for this cycle instead of any other, or with no_cycle takes it off.
    void schedule(Cycle cycle) {
        if (cycle != cycle_) move_to(cycle);
    }

    /// The same, but acts at once where the rules allow that. The cycle is never later than before.
    void hand_over(Cycle cycle) {
        if (cycle >= cycle_) return;
        if (cycle_ != no_cycle) [[unlikely]]
            return move_to(cycle);
        const Time time = clock_.edge(cycle);
        if (time < *inline_limit_) return run_(*this, cycle, time);
        cycle_ = cycle;
        lane_->insert(*this, time);
    }

    /// `act` takes one action and returns the cycle of the next, as far as that is known.
    /// A private task goes on with whatever it has before the limit.
    template <class Act>
    void keep_acting(Cycle cycle, Time time, Act act) {
        running_ = true;
        do {
            time_ = time;
            cycle = act(cycle);
            if (cycle == no_cycle) break;
            time = clock_.edge(cycle);
        } while (time < *inline_limit_);
        running_ = false;
        cycle_ = cycle;
        if (cycle != no_cycle) lane_->insert(*this, time);
    }

private:
    friend class Agenda;
    friend class Lane;

    [[gnu::cold]] void move_to(Cycle cycle);
    bool is_private() const { return block_->inputs_ == 1 && !block_->shared_; }

    Block* block_;
    Run run_;
    const Clock& clock_;
    Lane* lane_ = nullptr;
    const Time* inline_limit_ = &Lane::no_inlining;  // a private task has that of its lane
    Time time_;
    Cycle cycle_ = no_cycle;  // for which it is on the agenda
    std::uint32_t rank_ = 0;
    bool running_ = false;
};

inline void Lane::insert(Task& task, Time time) {
    Slot* place = ++next_;
    for (; place[-1].time < time || (place[-1].time == time && place[-1].task->rank_ < task.rank_); --place) {
        place->time = place[-1].time;
        place->task = place[-1].task;
    }
    place->time = time;
    place->task = &task;
    if (agenda.running_ != this) [[unlikely]]
        agenda.note_work(*this, time);
}

}  // namespace twinbed
