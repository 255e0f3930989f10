#pragma once

#include <bit>

#include "models/core/stream.h"

// What every packet does on a stream. It is inlined into the handlers, where the calls alone cost a tenth of a run.

namespace twinbed {

inline void StreamIn::update_arbiter() {
    const std::uint64_t others = stage_.offering_ & ~bit_;
    Cycle earliest = head();
    stage_.offering_ = earliest == no_cycle ? others : others | bit_;
    for (std::uint64_t bits = others; bits != 0; bits &= bits - 1) {
        earliest = std::min(earliest, stage_.inputs_[std::countr_zero(bits)]->head());
    }
    stage_.head_ = stage_.granted_ ? stage_.granted_->head() : earliest;
}

inline void StreamIn::update_head() {
    if (!stage_.only_input_) return update_arbiter();
    stage_.head_ = head();
}

inline void StreamIn::receive(Cycle cycle, Cycle span, Packet& packet) {
    const std::int64_t beats = packet->beats();
    if (entry_meter_) entry_meter_->count(cycle, *packet);
    // Where a packet is stored first, it is the cycle after its last beat that matters to the reader.
    Fifo::Item& item = fifo_.enter(store_and_forward_ ? cycle + span : cycle, beats);
    item.packet.fill_from(packet);
    if (sender_) sender_->ready_from_ = fifo_.room_from(beats);
    if (&item != &fifo_.front()) return;
    update_head();
    stage_.wake();
}

inline Packet StreamIn::take(Cycle now, Cycle cycles, Cycle held_until) {
    Stage& stage = stage_;
    Packet packet = std::move(fifo_.front().packet);
    PacketData& data = *packet;
    // Beats that came with gaps between them have caught up for as long as the packet has waited.
    data.span = store_and_forward_ ? data.beats() : std::max(data.beats(), data.span - (now - front_since()));
    if (FastForward::is_watching) [[unlikely]]
        stage.count_waits(now, front_since());
    stage.done_at_ = stage.free_at_ = std::max(now + std::max(cycles, data.span), held_until);
    stage.load_.count(now, cycles, data.payload);
    if (exit_meter_) exit_meter_->count(now, data);
    if (data.last()) stage.granted_ = nullptr;

    // A packet drains as fast as the next can follow it, so its room is free as soon as it starts to move.
    const Cycle leaves = std::max(now + 1, held_until);
    fifo_.leave(leaves);
    fifo_.front().packet.prefetch();
    update_head();
    if (data.watched) [[unlikely]]
        watch_take(now, cycles, leaves, data);
    if (sender_ && sender_->ready_from_ == no_cycle) sender_->room_freed();
    return packet;
}

inline void StreamOut::room_freed() {
    ready_from_ = input_->fifo_.room_from(last_beats_);
    if (ready_from_ == no_cycle) return;
    for (GatedTask* task : gated_) task->opened();
}

inline void StreamOut::send(Cycle cycle, Packet&& packet) {
    PacketData& data = *packet;
    const bool ready = ready_from_ <= cycle;
    const Cycle span = std::max(data.span, data.beats());
    cycle = std::max(cycle, sent_until_);  // the bus carries one beat at a time
    sent_until_ = cycle + span;
    last_beats_ = data.beats();
    data.span = span;
    if (!ready) [[unlikely]]
        refuse_early_send();
    if (data.watched || !direct_) [[unlikely]]
        return send_slowly(cycle, packet);
    direct_->receive(cycle, span, packet);
}

inline bool Stage::must_wait_for(StreamOut& output, Cycle now) {
    if (output.ready_from_ <= now) [[likely]] {
        if (FastForward::is_watching) [[unlikely]]
            output_ready_at_ = output.ready_from_;
        return false;
    }
    gate_on(&output);
    waiting_ = true;
    return true;
}

inline StreamIn& Stage::arbitrate(Cycle now) {
    if (granted_) return *granted_;
    if (offering_ != sole_offering_) [[unlikely]]
        note_choice(now);
    for (std::uint64_t bits = std::rotr(offering_, turn_);; bits &= bits - 1) {
        const unsigned index = static_cast<unsigned>(std::countr_zero(bits) + turn_) % 64;
        if (inputs_[index]->head() > now) continue;
        turn_ = static_cast<int>(index) + 1;
        return *(granted_ = inputs_[index]);
    }
}

template <class Owner, auto Handle>
[[gnu::flatten]] void Stage::run(Task& task, Cycle cycle, Time time) {
    auto& stage = static_cast<Stage&>(task);
    stage.keep_acting(cycle, time, [&](Cycle now) {
        // Another task of the block may have used the output since this one was scheduled.
        if (stage.open_from() > now) [[unlikely]]
            return stage.due();
        if (stage.waiting_) [[unlikely]]
            stage.end_wait();
        StreamIn& input = stage.only_input_ ? *stage.only_input_ : stage.arbitrate(now);
        (static_cast<Owner*>(stage.block())->*Handle)(now, input);
        if (stage.free_at_ <= now) [[unlikely]]
            stage.check_idle_handler(now, input);
        return stage.head_ == no_cycle ? no_cycle : stage.due();
    });
}

template <class Owner, auto Expire>
[[gnu::flatten]] void Timer::run(Task& task, Cycle cycle, Time time) {
    auto& timer = static_cast<Timer&>(task);
    timer.keep_acting(cycle, time, [&](Cycle now) {
        if (timer.due() > now) [[unlikely]]
            return timer.due();
        timer.held_ += now - std::exchange(timer.expiry_, no_cycle);
        (static_cast<Owner*>(timer.block())->*Expire)(now);
        return timer.due();
    });
}

}  // namespace twinbed
