#include "models/core/ledger.h"

#include "models/core/snapshot.h"
#include "models/core/text.h"

namespace twinbed {
namespace {

// Timing every packet of a long run would slow it by a tenth. A prime keeps the samples off any short pattern.
constexpr std::int64_t all_timed_until = 10'000;
constexpr int timed_one_in = 61;

// A timed packet cannot be skipped. So in a long stream they come in bursts, with gaps of a part of its length so far.
constexpr std::int64_t bursts_from = 50'000;
constexpr int burst_length = 128;
constexpr int bursts_per_length = 4;

}  // namespace

void Hop::pass(PacketData& packet, Time leaves) {
    if (packet.timed == 0) return;
    if (packets_++ == 0) first_time_ = leaves;
    weight_ += packet.timed;
    waiting_ += packet.timed * (packet.taken - packet.arrived).seconds();
    total_ += packet.timed * (leaves - packet.arrived).seconds();
    packet.arrived = leaves;
}

void Source::begin_stream(bool may_be_skipped) {
    stream_start_ = may_be_skipped ? value_ : no_cycle;
    left_in_burst_ = 0;
    if (!std::exchange(unsampled_, false)) return;
    next_watched_ = value_ + timed_one_in;
    weight_ = timed_one_in;
}

void Source::watch_packet(PacketData& packet) {
    packet.timed = weight_;
    packet.followed = followed_;
    packet.watched = true;
    packet.unsampled = unsampled_ = false;
    if (followed_ || value_ < all_timed_until || --left_in_burst_ > 0) {
        ++next_watched_;
    } else if (value_ - stream_start_ < bursts_from) {
        next_watched_ += timed_one_in;
        weight_ = timed_one_in;
        left_in_burst_ = 0;
    } else {
        plan_burst();
    }
}

/// Each burst stands for the gap before it.
void Source::plan_burst() {
    const std::int64_t gap = (value_ - stream_start_) / bursts_per_length;
    unsampled_ = true;
    next_watched_ += gap + 1;
    left_in_burst_ = burst_length;
    weight_ = static_cast<float>(gap + burst_length) / burst_length;
}

void Source::show(Snapshot& snapshot) {
    const std::int64_t next_sampled = unsampled_ ? next_watched_ : value_;
    snapshot.counts(value_, payload_ ? next_sampled : no_cycle);
}

Drop::Drop(Scope* scope, const std::string& code, const std::string& doc)
    : Drop(scope, "drop_" + replace_all(code, "-", "_"), code, doc) {}

Drop::Drop(Scope* scope, std::string counter, const std::string& code, const std::string& doc)
    : Counter(scope, std::move(counter), doc), finding_(scope, code, doc) {}

}  // namespace twinbed
