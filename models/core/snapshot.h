#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/core/block.h"
#include "models/core/clock.h"

namespace twinbed {

/// The state of all models at one instant, as far as it matters to steady traffic. Each part says how its numbers
/// behave from one period to the next, and the snapshot holds them to that against an earlier one.
/// docs/reference/fast-forward.md says why that is enough. Every `why` completes "<this model> ...".
class Snapshot {
public:
    /// Why the traffic does not count as steady.
    struct Obstacle {
        const std::string* place = nullptr;
        const char* why = nullptr;
        enum class Kind { passes, lasts, interrupts } kind{};
    };

    /// The window that ends `now` began at `start`, where `before` was taken. Nothing but the traffic itself has
    /// happened since `calm_since`.
    Snapshot(const Snapshot* before, Time calm_since, Time start, Time now)
        : before_(before), calm_since_(calm_since), start_(start), now_(now) {}

    Time calm_since() const { return calm_since_; }
    Time start() const { return start_; }
    Time now() const { return now_; }

    /// What is the same after every period.
    void same(std::int64_t value, const char* why = "is not in the same state from one period to the next");

    /// What grows by the same amount in every period. A jump ends a period before it would reach `end`.
    void counts(std::int64_t& value, std::int64_t end = no_cycle);

    /// What must have grown by at least this much.
    void grew(std::int64_t value, std::int64_t least, const char* why);

    /// A time that moves with the traffic, give or take its jitter, or stands still.
    void moves(Cycle& cycle, const Clock& clock) { add_time(Kind::moves, cycle, clock); }
    void moves(Time& time) { moves(time.ps, picosecond_clock); }

    /// One that has no jitter, now or ever, and so sets the period.
    void paces(Cycle& cycle, const Clock& clock) { add_time(Kind::paces, cycle, clock); }

    /// When something that works in turn is free again, and for how long it has worked. It must either rest now and
    /// then, or never.
    void serves(Time& free_at, std::int64_t& busy_ps);

    /// Something else happens at this time.
    void ends_at(Time time);

    /// Clock crossings in this block shift a packet by no more than this.
    void jitters(Time most) { jitter_ = std::max(jitter_, most * 2); }

    /// A block that has rested for this long has caught up with any jitter.
    Time ample_rest() const { return jitter_ * 8; }

    /// The traffic is not steady, or not at this instant.
    void refuse(const char* why) { obstruct(why, Obstacle::Kind::lasts); }
    void not_yet(const char* why) { obstruct(why, Obstacle::Kind::passes); }

    /// Something else has happened in the window. A shorter one may miss it.
    void interrupt(const char* why) { obstruct(why, Obstacle::Kind::interrupts); }

    /// It may be steady, but there must be no jump from this very instant.
    void hold_off() { is_held_off_ = true; }

    // For FastForward.

    /// What is added next belongs to this model.
    void enter(const std::string& place) { place_ = &place; }

    /// Checks what can be checked only once all has been added.
    void conclude();

    const std::optional<Obstacle>& obstacle() const { return obstacle_; }

    /// How far it came.
    std::int64_t size() const { return std::ssize(fields_); }

    /// These need a snapshot that has been concluded without an obstacle.
    Time period() const { return pacer_->span(period_cycles_); }
    bool has_rates_of(const Snapshot& other) const;
    std::int64_t periods_until(Time limit) const;
    void jump(std::int64_t periods) const;

private:
    enum class Kind { other, moves, paces };

    struct Field {
        std::int64_t value;
        Kind kind = Kind::other;
        std::int64_t change = 0;
        Cycle* address = nullptr;
        const Clock* clock = nullptr;
        const std::string* place = nullptr;
    };

    struct Count {
        std::int64_t value;
        std::int64_t change;
        std::int64_t end;
        std::int64_t* address;
    };

    std::optional<std::int64_t> add(std::int64_t value);
    void add_time(Kind kind, Cycle& cycle, const Clock& clock);
    void find_period();
    void obstruct(const char* why, Obstacle::Kind kind);
    bool shares_pacers_clock(const Field& field) const { return field.clock->frequency() == pacer_->frequency(); }

    const Snapshot* before_;
    Time calm_since_;
    Time start_;
    Time now_;
    Time end_ = Time::never();
    Time jitter_;
    const std::string* place_ = nullptr;
    std::vector<Field> fields_;
    std::vector<Count> counts_;  // apart, because their number never changes
    std::optional<Obstacle> obstacle_;
    bool is_held_off_ = false;
    const Clock* pacer_ = nullptr;
    Cycle period_cycles_ = 0;
};

/// Lets a block's steady traffic be skipped. `show` gives the snapshot all of the block's own state that packets change
/// or depend on; ports, timers, counters and resources show themselves. It is told whether the block has been active.
/// The block promises that what it counts does not depend on jitter, and that it keeps nothing of a packet's contents.
class Steady : public Declaration {
public:
    using Show = std::function<void(Snapshot&, bool is_active)>;

    explicit Steady(
        Block* block, Show show = [](Snapshot&, bool) {})
        : Declaration(block, "", ""), block(block), show_block(std::move(show)) {}

    const Block* const block;
    const Show show_block;
};

}  // namespace twinbed
