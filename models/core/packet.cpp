#include "models/core/packet.h"

#include <algorithm>
#include <cstring>

#include "models/core/arena.h"
#include "models/core/snapshot.h"

namespace twinbed {

void PacketData::write_pattern() const {
    const std::uint8_t* end = begin_ + size_;
    for (std::uint8_t* at = pattern_ + beat_bytes; at < end; at += beat_bytes) {
        std::copy_n(pattern_, std::min(beat_bytes, end - at), at);
    }
    pattern_ = nullptr;
}

void PacketData::replace_storage(std::int64_t least) {
    capacity_ = std::max(least, capacity_ * 2);
    storage_ = static_cast<std::uint8_t*>(allocate_for_good(capacity_));
    std::fill_n(storage_, capacity_, 0);
}

void PacketData::make_room(std::int64_t before, std::int64_t size) {
    const std::uint8_t* old = data();
    const std::int64_t needed = headroom + before + size;
    if (needed > capacity_) replace_storage(needed);
    begin_ = storage_ + headroom + before;
    std::memmove(begin_, old, size_);
}

void PacketData::resize(std::int64_t size) {
    if (size > storage_ + capacity_ - begin_) make_room(0, size);
    if (size > size_) std::fill(data() + size_, begin_ + size, 0);
    set_size(size);
}

void PacketData::show(Snapshot& snapshot) const {
    snapshot.same(size_);
    snapshot.same(dest);
    if (timed > 0 || bad_fcs || !last_) snapshot.hold_off();
}

PacketData* Packet::make_data() { return new (allocate_for_good(sizeof(PacketData))) PacketData; }

void Joiner::add(Packet piece) {
    if (pieces_.empty()) dest_ = piece->dest;
    pieces_.insert(pieces_.end(), piece->data(), piece->data() + std::min(piece->size(), limit_ - size()));
}

void Joiner::prepend_to(PacketData& last) {
    std::ranges::copy(pieces_, last.prepend(size()));
    last.dest = dest_;
    pieces_.clear();
}

}  // namespace twinbed
