#include "models/core/snapshot.h"
#include "models/core/stream.h"

// What the parts of a stream show to a snapshot.

namespace twinbed {

void StreamMeter::show(Snapshot& snapshot, const Clock& clock) {
    snapshot.counts(bytes);
    snapshot.counts(packets);
    snapshot.same(first);
    snapshot.moves(end, clock);
}

void GatedTask::show_cycle(Snapshot& snapshot, Cycle& cycle) const {
    role == Role::sets_pace ? snapshot.paces(cycle, clock()) : snapshot.moves(cycle, clock());
}

/// A task that waits now and then for its neighbour forgets the jitter that it had.
void GatedTask::show_waits(Snapshot& snapshot) const {
    const Cycle ample = time() < snapshot.start() ? 0 : clock().next_cycle(snapshot.ample_rest()) + 1;
    snapshot.grew(starved_, role == Role::follows ? ample : 0, "is all but saturated, so it never forgets a delay");
    snapshot.grew(held_, role == Role::is_held ? ample : 0, "is nearly as slow as what holds it back");
}

void Timer::show_task(Snapshot& snapshot) {
    if (role == Role::follows && time() >= snapshot.start())
        snapshot.interrupt("has a timer that keeps expiring in between");
    Task::show_task(snapshot);
    show_cycle(snapshot, expiry_);
    snapshot.same(lag_);
    show_waits(snapshot);
}

void Stage::show_task(Snapshot& snapshot) {
    Task::show_task(snapshot);
    for (StreamIn* input : inputs_) input->show_input(snapshot);
    show_cycle(snapshot, head_);
    show_cycle(snapshot, free_at_);
    snapshot.moves(done_at_, clock());
    snapshot.same(turn_);
    snapshot.same(waiting_ ? 1 : 0);
    snapshot.same(granted_ ? static_cast<std::int64_t>(granted_->bit_) : 0);
    if (role == Role::sets_pace) {
        snapshot.grew(close_calls_, 0, "");
    } else {
        snapshot.same(close_calls_, "merges streams in an order that depends on the phases of clocks");
    }
    show_waits(snapshot);
}

/// Round robin is proof against jitter if one input is in use, or all that are in use have been waiting.
void Stage::note_choice(Cycle now) {
    constexpr Cycle jitter = 2;
    const bool is_alone = std::has_single_bit(offering_);
    bool is_sure = offering_ == std::exchange(last_offering_, offering_);
    for (std::uint64_t bits = offering_; bits != 0; bits &= bits - 1)
        is_sure &= inputs_[std::countr_zero(bits)]->head() + jitter <= now;
    close_calls_ += is_sure ? 0 : 1;
    sole_offering_ = is_alone ? offering_ : 0;
}

void StreamIn::show_input(Snapshot& snapshot) {
    fifo_.show_items(snapshot, stage_.role == GatedTask::Role::sets_pace);
    snapshot.same(readable_from_);
    if (sender_) snapshot.moves(sender_->ready_from_, stage_.clock());
}

void StreamIn::cast_senders(GatedTask::Role role, int depth) const {
    if (!sender_ || depth == 0) return;
    for (GatedTask* task : sender_->gated_) {
        task->role = role;
        if (const auto* stage = dynamic_cast<Stage*>(task)) {
            for (const StreamIn* input : stage->inputs_) input->cast_senders(role, depth - 1);
        }
    }
}

void StreamOut::show(Snapshot& snapshot) {
    snapshot.moves(sent_until_, clock_);
    snapshot.same(last_beats_);
}

}  // namespace twinbed
