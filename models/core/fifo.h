#pragma once

#include <algorithm>
#include <vector>

#include "models/core/clock.h"
#include "models/core/packet.h"
#include "models/core/probe.h"

namespace twinbed {

/// A bounded queue, timed in the cycles of its clock. It is told when items enter and leave, which may be in the
/// future, and works out its level when asked. So a departure needs no event.
class Fifo : public Declaration {
public:
    /// Both are less than 2^31.
    struct Capacity {
        std::int64_t units = 0;
        std::int64_t items = std::numeric_limits<std::int32_t>::max();
    };

    /// Items in the upper half and units in the lower, so that one subtraction tests both limits. Sums may wrap.
    using Load = std::uint64_t;

    struct Item {
        Packet packet;  ///< if the owner keeps it here
        Cycle enters = no_cycle;
        Cycle leaves = 0;
        Load before = 0;  // of all items that ever entered
        Item* next = nullptr;
    };

    /// `unit` is the plural of what the queue counts, such as "beats".
    Fifo(Scope* scope, const std::string& name, const Clock& clock, Capacity capacity, const char* unit);

    Item& enter(Cycle cycle, std::int64_t units) {
        Item& item = *end_;
        if (!spare_) [[unlikely]]
            grow();
        item.enters = cycle;
        end_ = item.next = std::exchange(spare_, spare_->next);
        end_->enters = no_cycle;
        end_->before = item.before + load_of(1, units);
        return item;
    }

    /// The oldest item that has no departure yet. If there is none, it enters at no_cycle.
    Item& front() const { return *leaving_; }

    /// How many of the items without a departure hold the end of a packet.
    std::int64_t staying_packets() const;

    /// Says when the front item leaves. Departures never go back in time.
    void leave(Cycle cycle) {
        leaving_->leaves = cycle;
        leaving_ = leaving_->next;
    }

    /// Both, for an item whose departure is known as it enters.
    void hold(Cycle from, Cycle until, std::int64_t units) {
        enter(from, units);
        leave(until);
        if (level_.recorded()) [[unlikely]]
            level_.pulse(clock_.edge(from), clock_.edge(until), units);
    }

    /// Puts a change of the level into the waveform, which enter() and leave() do not.
    [[gnu::cold]] void record(Cycle cycle, std::int64_t units) const;

    /// The free units at `now`, which must not go back from call to call. `swing` is that of the packet that asks, in
    /// units.
    /// Were an unsampled packet to raise the peak by that little, the peak would depend on whether it is skipped.
    std::int64_t room(Cycle now, std::int64_t swing = 0, bool unsampled = false) {
        while (oldest_ != leaving_ && oldest_->leaves <= now) forget_oldest();
        const std::int64_t level = static_cast<std::uint32_t>(end_->before - oldest_->before);
        if (level > peak_ + (unsampled ? 2 * swing : 0)) peak_ = level;
        close_calls_ += level > peak_ + swing || level + 2 * swing > capacity_.units ? 1 : 0;
        return capacity_.units - level;
    }

    /// From when `units` more will fit, or the queue will be empty. no_cycle if a departure has yet to be told.
    Cycle room_from(std::int64_t units) {
        constexpr Load either_negative = 0x8000'0000'8000'0000;
        const Load spare = limit_ - load_of(1, units) - end_->before;
        for (; ((spare + oldest_->before) & either_negative) != 0; forget_oldest()) {
            if (oldest_ == leaving_) return oldest_ == end_ ? freed_at_ : no_cycle;
            freed_at_ = oldest_->leaves;
        }
        return freed_at_;
    }

    /// Joins a queue that lies in front of this one to it. Reports name the whole after its larger part.
    void extend(Capacity more, const std::string& its_path);

    const std::string& label() const { return label_; }
    std::int64_t capacity() const { return capacity_.units; }
    const char* unit() const { return unit_; }

    /// The highest level that room() has found. It tells how near a queue that can overflow has come to that.
    std::int64_t peak() const { return peak_; }

    /// For its owner to call. `sets_pace` says that items enter without jitter.
    void show_items(Snapshot& snapshot, bool sets_pace = false);

private:
    static Load load_of(std::int64_t items, std::int64_t units) { return (static_cast<Load>(items) << 32) + units; }

    [[gnu::cold]] void grow();

    void forget_oldest() {
        Item* item = std::exchange(oldest_, oldest_->next);
        item->next = std::exchange(spare_, item);
    }

    // The items form a list, along which these three chase each other.
    Item* oldest_;           // the first item that the writer still counts as present
    Item* leaving_;          // the first without a departure
    Item* end_;              // the next to enter
    Item* spare_ = nullptr;  // the last freed comes first, so that a burst long ago costs no cache
    Capacity capacity_;
    Load limit_;
    Cycle freed_at_ = 0;
    std::int64_t peak_ = 0;
    std::int64_t close_calls_ = 0;  // at which a little jitter could have raised the peak, or filled the queue
    Probe level_;
    const char* unit_;
    const Clock& clock_;
    std::string label_;
};

}  // namespace twinbed
