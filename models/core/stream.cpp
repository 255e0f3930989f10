#include "models/core/stream.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/simulation.h"

namespace twinbed {

void GatedTask::feeds(StreamOut& output) {
    gate_on(output);
    usual_gate_ = gate_;
}

void GatedTask::gate_on(StreamOut& output) {
    gate_ = &output;
    if (std::ranges::find(output.gated_, this) == output.gated_.end()) output.gated_.push_back(this);
}

Cycle Timer::act(Cycle now) {
    if (!pass_gate(now)) return due();
    expiry_ = no_cycle;
    expire_(now);
    // A handler that has chosen to wait for an output is called again.
    if (is_waiting() && expiry_ == no_cycle) expiry_ = now;
    return due();
}

void Stage::attach(StreamIn& input) {
    inputs_.push_back(&input);
    add_input();
}

Cycle Stage::due() const {
    Cycle head = no_cycle;
    if (granted_) {
        head = granted_->head_;
    } else {
        for (const StreamIn* input : inputs_) head = std::min(head, input->head_);
    }
    return std::max({head, free_at_, open_from()});
}

void Stage::packet_arrived() {
    if (running()) return;
    const Cycle cycle = due();
    if (cycle != no_cycle) hand_over(cycle, clock().edge(cycle));
}

StreamIn& Stage::arbitrate(Cycle now) {
    while (!granted_) {
        if (inputs_[turn_]->head_ <= now) granted_ = inputs_[turn_];
        if (++turn_ == inputs_.size()) turn_ = 0;
    }
    return *granted_;
}

Cycle Stage::act(Cycle now) {
    if (!pass_gate(now)) return due();
    StreamIn& input = arbitrate(now);
    handle_(now, input);
    if (free_at_ <= now) [[unlikely]] {
        if (!is_waiting() && !input.why_paused()) {
            throw ModelError("the handler of " + input.path() + " neither took its packet, nor waited, nor paused");
        }
        free_at_ = now;
    }
    return due();
}

StreamIn::StreamIn(Stage& stage, const std::string& name, std::string doc, Fifo::Capacity fifo)
    : Port(stage.handle_.block(), name, std::move(doc)),
      stage_(stage),
      fifo_(stage.handle_.block(), name, "", stage.clock(), fifo, "beats"),
      transfer_probe_(stage.handle_.block(), name + ".transfer", 1, "Beats are being read"),
      bytes_probe_(stage.handle_.block(), name + ".bytes", 32, "Size of the packet being read"),
      dest_probe_(stage.handle_.block(), name + ".dest", 16, "TDEST of the packet last read"),
      target_(
          stage.handle_.block(), name, [this](Time time) { return fifo_.room(stage_.clock().next_cycle(time)) > 0; },
          [this](Time time, Packet packet) {
              packet->span = std::max(packet->span, packet->beats());
              receive(stage_.clock().next_cycle(time), std::move(packet));
          }) {
    stage.attach(*this);
}

void StreamIn::receive(Cycle cycle, Packet packet) {
    const std::int64_t beats = packet->beats();
    fifo_.enter(cycle, beats);
    if (sender_ && sender_->waits_) sender_->ready_from_ = fifo_.room_from(beats);
    if (entry_meter_) entry_meter_->count(cycle, *packet);
    Entry& entry = inbox_.push();
    entry.readable = store_and_forward_ ? cycle + std::exchange(packet->span, beats) : cycle;
    entry.packet = std::move(packet);
    if (inbox_.size() > 1) return;
    update_head();
    stage_.packet_arrived();
}

Packet StreamIn::take(Cycle now, Cycle cycles, Cycle held_until) {
    Packet packet = std::move(inbox_.front().packet);
    // Beats that came with gaps between them have caught up for as long as the packet has waited.
    packet->span = std::max(packet->beats(), packet->span - (now - front_since()));
    packet->taken = stage_.time();
    inbox_.pop();
    update_head();

    stage_.free_at_ = std::max(now + std::max(cycles, packet->span), held_until);
    if (packet->last()) stage_.granted_ = nullptr;
    stage_.load_.use(packet->taken, stage_.clock().edge(now + cycles), packet->payload);
    if (exit_meter_) exit_meter_->count(now, *packet);
    if (senders_meter_) senders_meter_->count(now, *packet);
    if (Probe::any_recorded()) [[unlikely]]
        record_take(now, *packet);

    // A packet drains as fast as the next can follow it, so its room is free as soon as it starts to move.
    fifo_.leave(std::max(now + 1, held_until));
    if (sender_ && sender_->ready_from_ == no_cycle) sender_->room_freed();
    return packet;
}

void StreamIn::record_take(Cycle now, const PacketData& packet) const {
    const Time end = stage_.clock().edge(now + packet.span);
    transfer_probe_.pulse(packet.taken, end);
    bytes_probe_.pulse(packet.taken, end, packet.size());
    dest_probe_.set(packet.taken, packet.dest);
}

void StreamIn::pause(const char* why) {
    why_paused_ = why;
    update_head();
    stage_.reschedule();
}

void StreamIn::resume(Cycle now) {
    if (!why_paused_) return;
    why_paused_ = nullptr;
    resumed_at_ = now;
    update_head();
    stage_.reschedule();
}

StreamOut::StreamOut(Block* owner, const std::string& name, std::string doc, const Clock& clock, Fifo::Capacity fifo)
    : Port(owner, name, std::move(doc)),
      owner_(owner),
      clock_(clock),
      fifo_(fifo),
      hop_(owner, name),
      initiator_(owner, name) {}

bool StreamOut::drive(Port& other) {
    auto* input = dynamic_cast<StreamIn*>(&other);
    if (!input) return false;
    if (&input->stage_.clock() != &clock_) {
        throw InputError(
            fmt::format("{} and {} run on different clocks; a stream stays on one card", path(), other.path()));
    }
    socket().bind(input->socket());
    direct_ = !simulation().exact;
    input_ = input;
    input->sender_ = this;
    input->senders_meter_ = exit_meter_;
    input->fifo_.extend(fifo_, path());
    return true;
}

void StreamOut::send(Cycle cycle, Packet packet) {
    if (ready_from_ > cycle) throw ModelError(path() + " was given a packet while it was not ready");
    cycle = std::max(cycle, sent_until_);  // the bus carries one beat at a time
    last_beats_ = packet->beats();
    packet->span = std::max(packet->span, last_beats_);
    sent_until_ = cycle + packet->span;
    const Time time = clock_.edge(cycle);
    hop_.pass(*packet, time);
    if (direct_) [[likely]]
        return input_->receive(cycle, std::move(packet));
    initiator_.send(time, std::move(packet));
}

void StreamOut::room_freed() {
    ready_from_ = input_->fifo_.room_from(last_beats_);
    if (ready_from_ == no_cycle) return;
    for (GatedTask* task : gated_) task->reschedule();
}

void StreamOut::never_waits() {
    waits_ = false;
    // Whether there is room depends on what the reader has done by then, so this block must not run ahead of it.
    owner_->shares_state();
}

const StreamIn* StreamOut::blocker() const {
    constexpr int longest_chain = 64;  // streams may form a loop
    const StreamOut* output = this;
    for (int hops = 0; hops < longest_chain && output && output->input_; ++hops) {
        if (output->input_->why_paused()) return output->input_;
        output = output->input_->stage_.gate_;
    }
    return nullptr;
}

}  // namespace twinbed
