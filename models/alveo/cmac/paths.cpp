#include "models/alveo/cmac/paths.h"

#include <fmt/core.h>

#include "models/ethernet/headers.h"

namespace twinbed::alveo {

using namespace ethernet;

namespace {

// IEEE 802.3 clause 82: each of 20 lanes carries an 8-byte marker in every 16,384 blocks.
constexpr std::int64_t marker_bytes = std::int64_t{20} * 8;
constexpr std::int64_t marker_spacing = marker_bytes * 16'384;

// The PCS makes room for markers by deleting idles, 8 at a time, from the gaps that follow.
constexpr std::int64_t shortened_gap = frame::gap_size - 8;

}  // namespace

Clock CmacSettings::derive_clock(const char* name, double hertz) const {
    const double error = *tolerance * (2 * Random(path() + ".reference").uniform() - 1);
    return Clock({hertz * (1 + error)}, Random(path() + "." + name).uniform());
}

CmacTx::CmacTx(Kernel* cmac, const CmacSettings& settings, KernelRegisters& registers, std::uint32_t base)
    : Block(cmac), cmac_(*cmac), settings_(settings), statistics(cmac, registers, base, CmacStatistics::Direction::tx) {
    in_.store_and_forward();
    stage_.role = Stage::Role::is_vouched_for;  // it reads as the wire becomes free
}

void CmacTx::set_rate(BitRate rate) {
    const double bytes_per_second = rate.value / 8;
    wire_ = Serializer(rate);
    word_clock_ = settings_.derive_clock("word", bytes_per_second / static_cast<double>(*pcs_word_));
    marker_clock_ = settings_.derive_clock("marker", std::fmax(bytes_per_second / marker_spacing, 2));
    marker_time_ = wire_.time_for(marker_bytes);
    shortened_gap_time_ = wire_.time_for(shortened_gap);
    longest_crossing_ = mac_clock_.span(*settings_.crossing + 2) + word_clock_.span(2);
    next_marker_ = *markers_ ? marker_clock_.edge(0) : Time::never();
    const Cycle crossing = *pad_latency_ + cmac_.clock.next_cycle(longest_crossing_);
    const Cycle marker = cmac_.clock.next_cycle(marker_time_);
    short_wait_ = crossing + 4;
    long_wait_ = *depth_ - crossing - marker;
}

Time CmacTx::reaches_pcs(Cycle stored) const {
    const Time padded = cmac_.clock.edge(stored + *pad_latency_);
    // For a frame that has queued for longer than the crossing can take, the clock edges no longer matter.
    if (padded + longest_crossing_ < stage_.time()) return padded;
    return word_clock_.synchronize(mac_clock_.synchronize(padded, *settings_.crossing), 0);
}

void CmacTx::send(Cycle now, StreamIn& in) {
    const std::int64_t beats = in.front().beats();
    if (!in.front().last()) [[unlikely]]
        return joiner_.add(in.take(now, beats));
    if (!settings_.tx_enabled || !(settings_.has_cable || settings_.loopback)) [[unlikely]] {
        return discard(in.take(now, beats));
    }
    const std::int64_t size = std::max<std::int64_t>(joiner_.size() + in.front().size(), *pad_to_);
    const Time ready = std::max(reaches_pcs(in.front_since()), stage_.time());
    const Serializer::Slot slot = wire_.reserve(ready, frame::size_on_wire(size) + frame::gap_size);

    // The next frame is read in time to follow this one without a gap.
    const Cycle next_read = cmac_.clock.next_cycle(slot.end) - 1;
    if (now - in.front_since() < short_wait_) last_short_wait_ = now;
    // Until this frame's room is free, at most a beat can come in each cycle.
    if (next_read - in.front_since() + 2 * beats > long_wait_) last_long_wait_ = now;
    Packet frame = in.take(now, 1, next_read);
    joiner_.complete(*frame);
    if (frame->size() < size) frame->resize(size);
    frame->bad_fcs = false;  // the MAC computes a new one
    frame->wire_time = wire_.time_for(frame::size_on_wire(size));
    frame->count_as_waiting(slot.start - ready);
    statistics.count(size + frame::fcs_size, false);

    const Time leaves = pass_markers(slot.start, frame->wire_time) + *latency_;
    if (settings_.loopback) return loop.send(leaves + (settings_.fec ? fec_latency : Time{}), std::move(frame));
    line.send(leaves, std::move(frame));
}

/// Returns when the frame starts on the line. A marker inside it delays its end, and so counts as delaying all of it.
Time CmacTx::pass_markers(Time start, Time wire_time) {
    start = std::max(start, pcs_free_at_);
    if (next_marker_ < start + wire_time) [[unlikely]] {
        const Time marker = marker_clock_.synchronize(start - marker_time_, 0);
        if (marker >= start && marker < start + wire_time) last_full_marker_ = marker;
        if (marker < start + wire_time) start = std::min(start, marker) + marker_time_;
        next_marker_ = marker_clock_.synchronize(start + wire_time - marker_time_, 0);
    }
    pcs_free_at_ = start + wire_time + shortened_gap_time_;
    return start;
}

/// This is the only place at which one clock can hold back another.
void CmacTx::cast_roles(Snapshot& snapshot) {
    using Role = GatedTask::Role;
    const bool wire_sets_pace = cmac_.clock.edge(last_short_wait_) < snapshot.start();

    in_.cast_senders(wire_sets_pace ? Role::is_held : Role::sets_pace);
    if (!wire_sets_pace && cmac_.clock.edge(last_long_wait_) >= snapshot.start())
        snapshot.refuse("has a TX FIFO that is neither always backlogged nor far from full");
    if (!wire_sets_pace || !*markers_) return;
    // A saturated link further on keeps the longest delay that any frame has had. It must have had a whole marker's,
    // and a jump must not land one marker on top of another.
    const Time saturated_since = std::max(snapshot.calm_since(), cmac_.clock.edge(last_short_wait_));
    if (last_full_marker_ < saturated_since || pcs_free_at_ > wire_.free_at()) snapshot.hold_off();
}

void CmacTx::show(Snapshot& snapshot) {
    snapshot.jitters(longest_crossing_ + marker_time_ + cmac_.clock.span(2));
    wire_.show(snapshot);
    snapshot.moves(pcs_free_at_);
    statistics.show(snapshot);
}

void CmacTx::discard(Packet frame) {
    joiner_.complete(*frame);
    disabled_(stage_.time(), std::move(frame), [&] {
        if (settings_.tx_enabled) {
            return "Frames were lost, because no cable is plugged into this interface. Add a link to the platform, or "
                   "use the other interface.";
        }
        return "Frames were lost, because the transmitter is off or in reset. Write 1 to conf_tx, and 0 to reset_reg "
               "and gt_reset_reg.";
    });
}

CmacRx::CmacRx(Kernel* cmac, const CmacSettings& settings, KernelRegisters& registers, std::uint32_t base)
    : Block(cmac), cmac_(*cmac), settings_(settings), statistics(cmac, registers, base, CmacStatistics::Direction::rx) {
    out_.never_waits();
    for (FrameIn* input : {&line, &loop}) input->delay_by(*latency_);
}

void CmacRx::receive(Time now, Packet frame) {
    if (!settings_.rx_enabled) [[unlikely]] {
        return disabled_(now, std::move(frame), [] {
            return "Frames were lost, because the receiver is off or in reset. Write 1 to conf_rx, and 0 to reset_reg "
                   "and gt_reset_reg.";
        });
    }
    const std::int64_t size = frame->size() + frame::fcs_size;
    statistics.count(size, frame->bad_fcs);
    if (frame->size() < frame::least_size) [[unlikely]] {
        return runt_(now, std::move(frame), [&] {
            return fmt::format(
                "Frames of {} bytes were dropped, because Ethernet needs 64. Revision 2021 does not pad "
                "them: send payloads of at least 18 bytes.",
                size);
        });
    }
    if (frame->bad_fcs || size > CmacStatistics::longest_frame) [[unlikely]]
        note_damage(now, *frame);
    forward(now, std::move(frame));
}

void CmacRx::note_damage(Time now, PacketData& frame) {
    if (frame.bad_fcs) {
        bad_fcs_.raise(now, [] {
            return "Frames with a bad FCS were counted and passed on: VNx does not drop them, so the application gets "
                   "damaged data. Check the data end to end, or turn RS-FEC on.";
        });
    }
    if (frame.size() + frame::fcs_size <= CmacStatistics::longest_frame) return;
    frame.resize(CmacStatistics::longest_frame - frame::fcs_size);
    too_long_.raise(now,
                    [] { return "Frames of more than 9,600 bytes were cut to that length. Send smaller payloads."; });
}

void CmacRx::forward(Time now, Packet&& frame) {
    // The MAC cuts through: the last beat follows the first by the time that the rest of the frame takes on the wire.
    const Time written = mac_clock_.synchronize(now, 0);
    const Cycle first = cmac_.clock.next_cycle(written);
    const Time rest = frame->wire_time - settings_.first_beat_time;
    const Cycle last = rest > Time{} ? cmac_.clock.next_cycle(written + rest) : first;
    frame->span = last - first + 1;
    frame->dest = 0;
    frame->user = 0;
    const std::int64_t room = out_.room_for(first - lead_, *frame);
    if (room < frame->beats()) [[unlikely]]
        return overflow(now, first, std::move(frame), room);
    out_.send(first + *settings_.crossing, std::move(frame));
}

/// The FIFO loses beats, not frames. The beats that still fit stay in it without an end.
void CmacRx::overflow(Time now, Cycle cycle, Packet frame, std::int64_t room) {
    if (room > 0) {
        Packet head = Packet::piece(room * beat_bytes);
        std::copy_n(frame->data(), head->size(), head->data());
        out_.send(cycle + *settings_.crossing, std::move(head));
    }
    const std::int64_t beats = frame->beats();
    overflow_(now, std::move(frame), [&] {
        if (beats > *depth_)
            return fmt::format("Frames of {} beats do not fit in the RX FIFO. Raise {}.", beats, depth_.path());
        const std::string effect =
            "The MAC cannot be paused, so frames were lost, and some were cut and ran into the next.";
        if (const StreamIn* blocker = out_.blocker()) {
            return fmt::format("The RX FIFO overflowed, because {} {}. {} Start that kernel before the sender.",
                               blocker->place(), blocker->why_paused(), effect);
        }
        return fmt::format(
            "The RX FIFO overflowed, because the kernels behind it read more slowly than frames came. {} "
            "Send more slowly, or raise this card's clock.",
            effect);
    });
}

}  // namespace twinbed::alveo
