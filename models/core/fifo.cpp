#include "models/core/fifo.h"

#include <array>

#include "models/core/arena.h"
#include "models/core/snapshot.h"

namespace twinbed {

Fifo::Fifo(Scope* scope, const std::string& name, const Clock& clock, Capacity capacity, const char* unit)
    : Declaration(scope, name, ""),
      capacity_(capacity),
      limit_(load_of(capacity.items, capacity.units)),
      level_(scope, name + ".level", 32, std::string("Queued ") + unit),
      unit_(unit),
      clock_(clock),
      label_(path()) {
    grow();
    oldest_ = leaving_ = end_ = std::exchange(spare_, spare_->next);
}

void Fifo::grow() {
    auto& added = *new (allocate_for_good(sizeof(std::array<Item, 8>))) std::array<Item, 8>;
    for (Item& item : added) item.next = std::exchange(spare_, &item);
}

std::int64_t Fifo::staying_packets() const {
    std::int64_t count = 0;
    for (const Item* item = leaving_; item != end_; item = item->next)
        count += item->packet && item->packet->last() ? 1 : 0;
    return count;
}

void Fifo::extend(Capacity more, const std::string& its_path) {
    if (more.units > capacity_.units) label_ = its_path;
    capacity_ = {capacity_.units + more.units, std::min(capacity_.items, more.items)};
    limit_ = load_of(capacity_.items, capacity_.units);
}

void Fifo::show_items(Snapshot& snapshot, bool sets_pace) {
    snapshot.same(close_calls_, "has a queue that is growing, or close to full");
    snapshot.same(static_cast<std::int64_t>(leaving_->before - oldest_->before));
    snapshot.same(static_cast<std::int64_t>(end_->before - leaving_->before));
    snapshot.moves(freed_at_, clock_);
    for (Item* item = oldest_; item != leaving_; item = item->next) snapshot.moves(item->leaves, clock_);
    for (Item* item = leaving_; item != end_; item = item->next) {
        sets_pace ? snapshot.paces(item->enters, clock_) : snapshot.moves(item->enters, clock_);
        if (item->packet) item->packet->show(snapshot);
    }
}

void Fifo::record(Cycle cycle, std::int64_t units) const { level_.add(clock_.edge(cycle), units); }

}  // namespace twinbed
