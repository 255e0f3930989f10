#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "models/core/agenda.h"

namespace twinbed {

/// The part of a run that is recorded. It includes `from` and not `to`.
struct Window {
    Time from;
    Time to = Time::never();
};

/// Blocks run ahead of each other, so what they record comes out of order. This holds items back until nothing earlier
/// can come. An Item has a `time`, and a `source` that orders equal times the same way in every mode.
template <class Item>
class TimeOrder {
public:
    explicit TimeOrder(std::function<void(const Item&)> emit) : emit_(std::move(emit)) {}

    void add(Item item) {
        items_.push_back(std::move(item));
        if (items_.size() < next_release_) return;
        release(agenda.present());
        next_release_ = std::max(batch_size, 2 * items_.size());
    }

    void release(Time before) {
        std::ranges::stable_sort(items_, {}, [](const Item& item) { return std::pair(item.time, item.source); });
        const auto end = std::ranges::lower_bound(items_, before, {}, &Item::time);
        std::for_each(items_.begin(), end, std::cref(emit_));
        items_.erase(items_.begin(), end);
    }

private:
    static constexpr std::size_t batch_size = 4096;

    std::function<void(const Item&)> emit_;
    std::vector<Item> items_;
    std::size_t next_release_ = batch_size;
};

}  // namespace twinbed
