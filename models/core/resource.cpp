#include "models/core/resource.h"

#include "models/core/snapshot.h"

namespace twinbed {

void Resource::show(Snapshot& snapshot) {
    snapshot.counts(busy_);
    snapshot.same(first_use_);
    snapshot.moves(last_use_, clock_);
}

void Serializer::show(Snapshot& snapshot) {
    snapshot.same(static_cast<std::int64_t>(remainder_), "sends at a rate whose bytes take no whole picoseconds");
    snapshot.serves(free_at_, busy_.ps);
}

}  // namespace twinbed
