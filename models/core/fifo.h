#pragma once

#include <algorithm>

#include "models/core/clock.h"
#include "models/core/probe.h"
#include "models/core/ring.h"

namespace twinbed {

/// The books of a bounded queue, in the cycles of its clock. It is told when items enter and leave, which may be in
/// the future, and works out its level when asked. So a departure needs no event.
class Fifo : public Declaration {
public:
    struct Capacity {
        std::int64_t units = 0;
        std::int64_t items = std::numeric_limits<std::int32_t>::max();
    };

    /// `unit` is the plural of what the queue counts, such as "beats".
    Fifo(Scope* scope, const std::string& name, std::string doc, const Clock& clock, Capacity capacity,
         const char* unit)
        : Declaration(scope, name, std::move(doc)),
          capacity_(capacity),
          unit_(unit),
          clock_(clock),
          level_(scope, name + ".level", 32, std::string("Queued ") + unit) {}

    void enter(Cycle cycle, std::int64_t units) {
        items_.pop_until(std::min(oldest_, overlapping_));
        items_.push() = {cycle, no_cycle, entered_};
        entered_ += units;
        if (Probe::any_recorded()) [[unlikely]]
            level_.add(clock_.edge(cycle), units);
    }

    /// Says when the oldest item that has no departure yet will leave. Departures never go back in time.
    void leave(Cycle cycle) {
        Item& item = items_[leaving_];
        item.leaves = cycle;
        while (overlapping_ != leaving_ && items_[overlapping_].leaves <= item.enters) ++overlapping_;
        const std::int64_t through = before(++leaving_);
        peak_ = std::max(peak_, through - items_[overlapping_].units_before);
        if (Probe::any_recorded()) [[unlikely]]
            level_.add(clock_.edge(cycle), item.units_before - through);
    }

    /// The free units at `now`, which must not go back from call to call.
    std::int64_t room(Cycle now) {
        while (oldest_ != leaving_ && items_[oldest_].leaves <= now) ++oldest_;
        return capacity_.units - (entered_ - before(oldest_));
    }

    /// From when `units` more will fit, or the queue will be empty. no_cycle if a departure has yet to be told.
    Cycle room_from(std::int64_t units) {
        while (oldest_ != items_.end_number() && is_full_for(units)) {
            if (oldest_ == leaving_) return no_cycle;
            freed_at_ = items_[oldest_++].leaves;
        }
        return freed_at_;
    }

    /// Joins a queue that lies in front of this one to it. Reports name the whole after its larger part.
    void extend(Capacity more, const std::string& its_path) {
        if (more.units > capacity_.units) label_ = its_path;
        capacity_ = {capacity_.units + more.units, std::min(capacity_.items, more.items)};
    }

    const std::string& label() const { return label_; }
    std::int64_t capacity() const { return capacity_.units; }
    std::int64_t peak() const { return std::max(peak_, entered_ - before(leaving_)); }
    const char* unit() const { return unit_; }

private:
    struct Item {
        Cycle enters;
        Cycle leaves;
        std::int64_t units_before;  // of all items that ever entered
    };

    std::int64_t before(std::uint64_t number) const {
        return number == items_.end_number() ? entered_ : items_[number].units_before;
    }

    bool is_full_for(std::int64_t units) const {
        return entered_ - items_[oldest_].units_before + units > capacity_.units ||
               static_cast<std::int64_t>(items_.end_number() - oldest_) >= capacity_.items;
    }

    Ring<Item> items_;
    std::uint64_t oldest_ = 0;       // the first item that the writer still counts as present
    std::uint64_t overlapping_ = 0;  // the first that was present when the last to leave entered
    std::uint64_t leaving_ = 0;      // the first without a departure
    std::int64_t entered_ = 0;
    std::int64_t peak_ = 0;
    Cycle freed_at_ = 0;
    Capacity capacity_;
    const char* unit_;
    const Clock& clock_;
    Probe level_;
    std::string label_ = path();
};

}  // namespace twinbed
