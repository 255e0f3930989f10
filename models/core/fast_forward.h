#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/core/scope.h"
#include "models/core/time.h"

namespace twinbed {

class Snapshot;
class Steady;
class Task;

/// Looks for steady traffic, and jumps over whole periods of it. It compares snapshots at the two ends of a window,
/// which doubles for as long as they differ, so that looking costs next to nothing where nothing is found.
class FastForward : Pinned {
public:
    struct Report {
        std::int64_t jumps = 0;
        Time skipped;
        std::string obstacle = "it is turned off";  ///< what was in the way for the longest stretch
    };

    FastForward();
    ~FastForward();

    /// Takes all that the models declare. Until then it does nothing.
    void enable(const std::vector<Declaration*>& declarations);

    /// A host has run, and may have changed anything.
    void disturb() {
        if (ticks_ > 0) start_again();
    }

    /// Nothing between these times is skipped, because it is being recorded.
    void spare(Time from, Time to) { spared_ = {from, to}; }

    /// Whether the traffic was steady when it was last seen, shortly before now.
    bool is_steady(Time now) const { return trust_ > 0 && now < cut_ + window_; }

    const Report& report() const { return report_; }

    // For the agenda.

    /// Whether it has begun to look, for which tasks have to count their waits.
    static inline bool is_watching = false;

    /// Nothing may run at or after this time until look() has been called.
    Time cut() const { return cut_; }

    /// Until this time, the models are not quite in a state that they would have had without the last jump.
    Time settled_at() const { return settled_at_; }

    /// Called after every few thousand actions. Nothing has run as far as `untouched`.
    void tick(Time untouched);

    /// `next` is the task that acts next, at `now`. Returns whether times have been changed by a jump.
    bool look(const Task& next, Time now, Time horizon);

private:
    struct Search {
        const Task* task = nullptr;  // whose turn it was at the window's start
        std::int64_t budget = 0;
        std::int64_t furthest = 0;
        bool is_interrupted = false;
        std::string obstacle{};
    };

    void start_again();
    void open_window(const Task& next, Time now);
    void give_up_window(Time now);
    std::unique_ptr<Snapshot> take_snapshot(Time now) const;
    bool try_jump(std::unique_ptr<Snapshot> snapshot, Time horizon);
    void note_obstacle(Time stretch, std::string obstacle);

    std::vector<Declaration*> declarations_;
    std::vector<Steady*> blocks_;
    std::pair<Time, Time> spared_{Time::never(), Time::never()};
    Report report_;
    Time longest_stretch_;

    std::int64_t ticks_ = 0;
    std::int64_t patience_ = 0;  // ticks before the first look
    Time cut_ = Time::never();
    Time settled_at_;
    Time calm_since_;
    Time window_;
    Time first_window_;

    int trust_ = 0;
    Search search_;
    std::unique_ptr<Snapshot> at_start_;
    std::unique_ptr<Snapshot> last_steady_;
};

}  // namespace twinbed
