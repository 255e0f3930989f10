#include "models/core/packet.h"

#include <algorithm>

#include "models/core/snapshot.h"

namespace twinbed {

void PacketData::write_pattern() const {
    const std::uint8_t* end = begin_ + size_;
    for (std::uint8_t* at = pattern_ + beat_bytes; at < end; at += beat_bytes) {
        std::copy_n(pattern_, std::min(beat_bytes, end - at), at);
    }
    pattern_ = nullptr;
}

void PacketData::make_room(std::int64_t before, std::int64_t size) {
    std::vector<std::uint8_t> larger(headroom + before + size);
    std::uint8_t* begin = larger.data() + headroom + before;
    std::copy_n(data(), size_, begin);
    storage_ = std::move(larger);
    begin_ = begin;
}

void PacketData::resize(std::int64_t size) {
    if (size > storage_.data() + storage_.size() - begin_) make_room(0, size);
    if (size > size_) std::fill(data() + size_, begin_ + size, 0);
    set_size(size);
}

void PacketData::show(Snapshot& snapshot) const {
    snapshot.same(size_);
    snapshot.same(dest);
    if (timed > 0 || bad_fcs || !last_) snapshot.hold_off();
}

void Packet::grow(std::int64_t size) { data_->storage_.resize(PacketData::headroom + size); }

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
