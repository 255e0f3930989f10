#pragma once

#include <functional>
#include <queue>

#include "models/core/stream.h"

namespace twinbed {

/// Hands each item to its owner when its time has come. Unlike a Timer it holds any number of them, and unlike a
/// stream it takes them in any order. Items of one instant keep the order in which they were added.
template <class Item>
class Calendar final : public Block {
public:
    Calendar(Scope* scope, std::function<void(Time, Item)> due) : Block(scope), due_(std::move(due)) { shares_state(); }

    void add(Time time, Item item) {
        entries_.push({time, added_++, item});
        if (time.ps < timer_.expiry()) timer_.set(entries_.top().time.ps);
    }

private:
    struct Entry {
        Time time;
        std::int64_t number;
        Item item;

        bool operator<(const Entry& other) const {
            return time != other.time ? time > other.time : number > other.number;
        }
    };

    void expire(Cycle now) {
        const Item item = entries_.top().item;
        entries_.pop();
        if (!entries_.empty()) timer_.set(entries_.top().time.ps);
        due_(Time{now}, item);
    }

    std::function<void(Time, Item)> due_;
    std::priority_queue<Entry> entries_;
    std::int64_t added_ = 0;
    Timer timer_{this, picosecond_clock, calls<&Calendar::expire>};
};

}  // namespace twinbed
