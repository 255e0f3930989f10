#include "models/core/stream.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/simulation.h"

namespace twinbed {

void GatedTask::feeds(StreamOut& output) { gate_on(&output); }

void GatedTask::gate_on(StreamOut* output) {
    gate_ = output;
    open_from_ = output ? &output->ready_from_ : &always;
    if (output && std::ranges::find(output->gated_, this) == output->gated_.end()) output->gated_.push_back(this);
}

void Timer::opened() {
    if (!running()) hand_over(due());
}

void Stage::attach(StreamIn& input) {
    if (inputs_.size() == 64) throw ModelError(input.path() + ": a stage has at most 64 inputs");
    input.bit_ = std::uint64_t{1} << inputs_.size();
    only_input_ = inputs_.empty() ? &input : nullptr;
    inputs_.push_back(&input);
    add_input();
}

void Stage::opened() { wake(); }

void Stage::end_wait() {
    waiting_ = false;
    gate_on(nullptr);
}

void Stage::stop_waiting(Cycle now) {
    if (!waiting_) return;
    end_wait();
    rest_until(now);
    schedule(due());
}

void Stage::check_idle_handler(Cycle now, const StreamIn& input) {
    if (granted_) head_ = granted_->head();
    if (!waiting_ && !input.why_paused()) {
        throw ModelError("the handler of " + input.path() + " neither took its packet, nor waited, nor paused");
    }
    free_at_ = now;
}

StreamIn::StreamIn(Stage& stage, const std::string& name, std::string doc, Fifo::Capacity fifo)
    : Port(stage.block(), name, std::move(doc)),
      stage_(stage),
      fifo_(stage.block(), name, stage.clock(), fifo, "beats"),
      transfer_probe_(stage.block(), name + ".transfer", 1, "Beats are being read"),
      bytes_probe_(stage.block(), name + ".bytes", 32, "Size of the packet being read"),
      dest_probe_(stage.block(), name + ".dest", 16, "TDEST of the packet last read"),
      target_(
          stage.block(), name, [this](Time time) { return fifo_.room(stage_.clock().next_cycle(time)) > 0; },
          [this](Time time, Packet packet) {
              packet->span = std::max(packet->span, packet->beats());
              const Cycle cycle = stage_.clock().next_cycle(time);
              fifo_.record(cycle, packet->beats());
              receive(cycle, packet->span, packet);
          }) {
    stage.attach(*this);
}

void Stage::release_grant() {
    if (StreamIn* input = std::exchange(granted_, nullptr)) input->update_head();
}

void StreamIn::watch_take(Cycle now, Cycle cycles, Cycle leaves, PacketData& packet) const {
    packet.taken = stage_.time();
    if (packet.followed) stage_.load_.credit(cycles);
    if (!Probe::any_recorded()) return;
    const Time end = stage_.clock().edge(now + packet.span);
    stage_.load_.record(now, cycles);
    fifo_.record(leaves, -packet.beats());
    transfer_probe_.pulse(packet.taken, end);
    bytes_probe_.pulse(packet.taken, end, packet.size());
    dest_probe_.set(packet.taken, packet.dest);
}

void StreamIn::read_from(Cycle cycle, const char* why_not) {
    readable_from_ = cycle;
    why_paused_ = why_not;
    update_head();
    if (!stage_.running()) stage_.schedule(stage_.due());
}

void StreamIn::pause(const char* why) { read_from(no_cycle, why); }

void StreamIn::resume(Cycle now) {
    if (why_paused_) read_from(now, nullptr);
}

StreamOut::StreamOut(Block* owner, const std::string& name, std::string doc, const Clock& clock, Fifo::Capacity fifo)
    : Port(owner, name, std::move(doc)),
      clock_(clock),
      hop_(owner, name),
      owner_(owner),
      fifo_(fifo),
      initiator_(owner, name) {}

bool StreamOut::drive(Port& other) {
    auto* input = dynamic_cast<StreamIn*>(&other);
    if (!input) return false;
    if (&input->stage_.clock() != &clock_) {
        throw InputError(
            fmt::format("{} and {} run on different clocks; a stream stays on one card", path(), other.path()));
    }
    socket().bind(input->socket());
    input_ = input;
    if (!simulation().exact) direct_ = input;
    if (waits_) input->sender_ = this;
    input->exit_meter_ = exit_meter_;
    input->fifo_.extend(fifo_, path());
    return true;
}

void StreamOut::send_slowly(Cycle cycle, Packet& packet) {
    hop_.pass(*packet, clock_.edge(cycle));
    if (!direct_) return initiator_.send(clock_.edge(cycle), std::move(packet));
    direct_->fifo_.record(cycle, packet->beats());
    direct_->receive(cycle, packet->span, packet);
}

void StreamOut::refuse_early_send() const { throw ModelError(path() + " was given a packet while it was not ready"); }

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
