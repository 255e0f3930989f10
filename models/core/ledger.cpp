#include "models/core/ledger.h"

#include "models/core/text.h"

namespace twinbed {

void Hop::pass(PacketData& packet, Time leaves) {
    if (packet.timed == 0) return;
    if (packets_++ == 0) first_time_ = leaves;
    weight_ += packet.timed;
    waiting_ += packet.timed * (packet.taken - packet.arrived).seconds();
    total_ += packet.timed * (leaves - packet.arrived).seconds();
    packet.arrived = leaves;
}

/// Timing every packet of a long run would slow it by a tenth. A prime keeps the samples off any short pattern.
void Source::watch_packet(PacketData& packet) {
    constexpr std::int64_t all_timed_until = 10'000;
    constexpr std::uint8_t one_in = 61;
    packet.timed = followed_ || **this <= all_timed_until ? 1 : one_in;
    packet.followed = followed_;
    packet.watched = true;
    next_watched_ += followed_ || **this < all_timed_until ? 1 : one_in;
}

Drop::Drop(Scope* scope, const std::string& code, const std::string& doc)
    : Drop(scope, "drop_" + replace_all(code, "-", "_"), code, doc) {}

Drop::Drop(Scope* scope, std::string counter, const std::string& code, const std::string& doc)
    : Counter(scope, std::move(counter), doc), finding_(scope, code, doc) {}

}  // namespace twinbed
