#include <array>

#include <fmt/core.h>

#include "models/alveo/benchmark_formats.h"
#include "models/alveo/kernel.h"
#include "models/core/bytes.h"

namespace twinbed::alveo {
namespace {

/// Sends numbered, time-stamped packets, and counts, times or reflects those that it receives.
class TrafficGenerator final : public Kernel {
public:
    explicit TrafficGenerator(const sc_core::sc_module_name& name) : Kernel(name) {
        registers.add(0x28, "reset_fsm", "1 holds both state machines in reset; it does not clear itself",
                      {.bits = 1, .written = [this](Time now, std::uint64_t on) { hold_in_reset(now, on != 0); }});
        registers.add(0x2C, "debug_fsms", "States of the main (bits 4:0) and receiving (9:8) machines",
                      Register::shows([this](Time now) { return states(clock.next_cycle(now)); }));
        registers.add_meter(0x34, "out_traffic", "packets sent", out_meter);
        registers.add_meter(0x4C, "in_traffic", "packets received", in_meter);
        registers.add_meter(0x64, "summary", "summary records, the end marker included", summary_meter, record::size);
        registers.add(0x7C, "debug_reset", "1 clears the three probes",
                      {.access = Register::Access::write_only, .bits = 1, .written = [this](Time, std::uint64_t on) {
                           if (on != 0) out_meter = in_meter = summary_meter = {};
                       }});
        out.meter_exit(out_meter);
        summary.meter_exit(summary_meter);
        send_timer.feeds(out);
        end_timer.feeds(summary);
    }

private:
    static constexpr Cycle start_delay = 3;
    static constexpr int count_bits = 8 * field_size;
    static constexpr std::int64_t id_count = std::int64_t{1} << count_bits;

    KernelRegisters registers{this, 0x1000, 0x80};
    KernelControl control{this, registers, [this](Cycle now) { start(now); }};
    Register mode_register{registers, 0x10, "mode", "0 PRODUCER, 1 LATENCY, 2 LOOPBACK, 3 CONSUMER", {.bits = 2}};
    Register dest_id{registers, 0x14, "dest_id", "The socket to send on; not captured at the start", {.bits = 16}};
    Register number_packets{registers, 0x18, "number_packets", "Packets to send; 0 means 2^40", {.bits = count_bits}};
    Register number_beats{registers, 0x20, "number_beats", "Beats of 64 bytes in each PRODUCER packet", {.bits = 16}};
    Register time_between{registers, 0x24, "time_between_packets",
                          "Idle cycles after each packet; only bits 15:0 count"};

    Stage receiver{this, "receiver", "Accepts a beat per cycle", clock, calls<&TrafficGenerator::receive>};
    StreamIn in{receiver, "in", "Payloads received"};
    StreamOut out{this, "out", "Payloads to send", clock};
    StreamOut summary{this, "summary", "One record per reply, for a collector", clock};
    Timer send_timer{this, clock, calls<&TrafficGenerator::send>};
    Timer end_timer{this, clock, calls<&TrafficGenerator::end_receiving>};

    Source sent{this, "sent", "Packets generated", Source::Kind::payload};
    Sink received{this, "received", "Packets counted and discarded"};
    Counter reflected{this, "reflected", "Packets sent back in LOOPBACK"};
    Counter repeated{this, "repeated_records", "Replies recorded twice, because the collector was not ready"};
    Source end_markers{this, "end_markers", "Records that end a collector's run"};
    Finding in_loopback{this, "generator-in-loopback", "A start was ignored, because LOOPBACK never ends"};
    Finding in_reset{this, "generator-in-reset", "A start was ignored, because reset_fsm was 1"};
    Finding gap_wrapped{this, "gap-too-long", "time_between_packets did not fit in 16 bits"};
    Finding timed_out{this, "receive-timeout", "The last packet never came"};
    Probe sent_id{this, "sent_id", count_bits, "Id of the packet last sent"};
    Probe received_id{this, "received_id", count_bits, "Id of the packet last received"};
    Steady steady{this, [this](Snapshot& snapshot, bool is_active) { show(snapshot, is_active); }};

    StreamMeter out_meter;
    StreamMeter in_meter;
    StreamMeter summary_meter;

    // Captured at the start.
    GeneratorMode mode = GeneratorMode::producer;
    std::int64_t total = 0;
    Cycle beats = 0;
    Cycle gap = 0;
    Cycle epoch = 0;  // when the timestamp counter was 0

    bool held_in_reset = false;
    bool reflecting = false;  // outlasts a reset, until the next start
    bool sending = false;
    bool receiving = false;
    bool saw_last = false;
    std::int64_t next_id = 0;
    Cycle last_sent_at = 0;
    Cycle last_received_at = 0;
    Packet stalled_record;  // in the summary's output register

    void start(Cycle now) {
        epoch = now + start_delay - 1;
        if (held_in_reset || !control.idle()) return ignore_start(now);
        mode = static_cast<GeneratorMode>(*mode_register);
        total = static_cast<std::int64_t>(*number_packets);
        beats = mode == GeneratorMode::latency ? 1 : static_cast<Cycle>(*number_beats);
        gap = static_cast<Cycle>(*time_between & low_bits(16));
        reflecting = mode == GeneratorMode::loopback;
        sending = mode == GeneratorMode::producer || mode == GeneratorMode::latency;
        receiving = mode == GeneratorMode::latency || mode == GeneratorMode::consumer;
        saw_last = false;
        next_id = 0;
        last_received_at = epoch;
        control.begin(now);
        sent.begin_stream(mode == GeneratorMode::producer);
        if (sending) send_timer.set(now + start_delay);
        if (receiving) end_timer.set(epoch + receive_timeout);
        if (sending && *time_between > low_bits(16)) report_wrapped_gap(now);
        receiver.stop_waiting(now);
    }

    void hold_in_reset(Time time, bool on) {
        held_in_reset = on;
        if (!on) return;
        const Cycle now = clock.next_cycle(time);
        mode = GeneratorMode::producer;
        sending = receiving = false;
        stalled_record = {};
        send_timer.cancel();
        end_timer.cancel();
        control.abort(now);
        receiver.stop_waiting(now);
    }

    void send(Cycle now) {
        out.send(now, make_packet(now));
        last_sent_at = now;
        next_id = (next_id + 1) % id_count;
        if (beats == 0) return send_timer.set(now + 1);
        // The gap starts with the last beat, so a packet that is held back puts the next one off.
        if (next_id != total) return send_timer.set(now + beats + gap, beats > 1 ? beats + gap - 1 : 0);
        sending = false;
        if (!receiving) control.finish_at(now + beats);
    }

    Packet make_packet(Cycle now) {
        const Time time = send_timer.time();
        const std::int64_t size = mode == GeneratorMode::latency ? stamp::latency_size : beats * beat_bytes;
        Packet packet = beats == 0 ? Packet::piece(beat_bytes) : sent.make(time, size);
        // A beat is loaded, and stamped, in the cycle before it is offered.
        const std::uint64_t stamp_time = (now - 1 - epoch) & low_bits(count_bits);
        const std::array<std::uint64_t, 8> beat{static_cast<std::uint64_t>(next_id) | stamp_time << 40,
                                                stamp_time >> 24 | static_cast<std::uint64_t>(total) << 16};
        if (mode == GeneratorMode::latency) {
            std::memcpy(packet->data(), beat.data(), stamp::latency_size);
        } else {
            std::memcpy(packet->data(), beat.data(), beat_bytes);
            packet->repeat();
        }
        packet->dest = static_cast<std::uint16_t>(*dest_id);
        sent_id.set(time, next_id);
        return packet;
    }

    void receive(Cycle now, StreamIn& /*in*/) {
        if (reflecting) return reflect(now);
        const bool recording = receiving && !saw_last && mode == GeneratorMode::latency;
        // In these two modes the generator's ready is the collector's.
        if ((mode == GeneratorMode::latency || mode == GeneratorMode::consumer) &&
            receiver.must_wait_for(summary, now)) {
            if (recording && !stalled_record) stalled_record = make_record(now, in.front());
            return;
        }
        if (stalled_record) [[unlikely]]
            return send_stalled_record(now);
        if (recording) summary.send(now, make_record(now, in.front()));
        Packet packet = accept(now);
        if (packet->size() < stamp::latency_size) [[unlikely]]
            packet->resize(stamp::latency_size);
        note_arrival(now, *packet);
        received.deliver(std::move(packet));
    }

    Packet accept(Cycle now) {
        Packet packet = in.take(now, in.front().beats());
        in_meter.count(now, *packet);
        return packet;
    }

    void reflect(Cycle now) {
        if (receiver.must_wait_for(out, now)) return;
        Packet packet = accept(now);
        packet->dest = static_cast<std::uint16_t>(*dest_id);
        ++reflected;
        out.send(now, std::move(packet));
    }

    Packet make_record(Cycle now, const PacketData& reply) const {
        Packet made = Packet::piece(record::size);
        std::memset(made->data(), 0, record::size);
        if (reply.size() >= record::received_at) std::memcpy(made->data(), reply.head(), record::received_at);
        store_little<field_size>(made->data() + record::received_at, now - epoch);
        return made;
    }

    /// The reply is still on the bus when the collector is ready again, and so is recorded a second time.
    [[gnu::cold, gnu::noinline]] void send_stalled_record(Cycle now) {
        ++repeated;
        summary.send(now, std::exchange(stalled_record, {}));
        receiver.rest_until(now + 1);
    }

    void note_arrival(Cycle now, const PacketData& packet) {
        const std::uint64_t id = load_little<field_size>(packet.head() + stamp::id);
        received_id.set(receiver.time(), static_cast<std::int64_t>(id));
        if (!receiving || saw_last) return;
        last_received_at = now;
        saw_last = id + 1 == load_little<field_size>(packet.head() + stamp::total);
        if (saw_last) end_timer.set(now + packet.span + 1);
    }

    void end_receiving(Cycle now) {
        // Moving the timer with every packet would cost more than looking again when it expires.
        if (!saw_last && now < last_received_at + receive_timeout)
            return end_timer.set(last_received_at + receive_timeout);
        if (!saw_last && in.front_since() <= now) return end_timer.set(now + 1);
        if (!saw_last) report_timeout(now);
        if (mode == GeneratorMode::latency) {
            Packet marker = end_markers.make(clock.edge(now), record::size);
            std::memset(marker->data(), 0, record::size);
            summary.send(now, std::move(marker));
        }
        receiving = false;
        if (!sending) control.finish_at(now + 1);
    }

    void show(Snapshot& snapshot, bool is_active) {
        if (is_active && (mode == GeneratorMode::latency || reflecting))
            snapshot.refuse("times or reflects packets, each of which has its own round trip");
        snapshot.counts(next_id, total == 0 ? id_count : total);
        snapshot.grew(next_id, is_active && sending ? 4 * Packet::in_flight() : 0, "has too many packets in flight");
        snapshot.same((sending ? 1 : 0) + (receiving ? 2 : 0) + (saw_last ? 4 : 0));
        for (Cycle* cycle : {&last_sent_at, &last_received_at}) snapshot.moves(*cycle, clock);
        for (StreamMeter* meter : {&out_meter, &in_meter}) meter->show(snapshot, clock);
    }

    std::uint64_t states(Cycle now) const {
        enum Main { idle, first_beat, later_beats, in_gap, done, latency_packet, latency_gap, waiting };
        enum Receiving { off, listening, draining, finishing };
        const bool between_packets = now < send_timer.expiry();
        Main main = control.idle() ? idle : waiting;
        if (sending && mode == GeneratorMode::latency) main = between_packets ? latency_gap : latency_packet;
        if (sending && mode == GeneratorMode::producer) main = between_packets ? in_gap : first_beat;
        if (mode == GeneratorMode::producer && !control.idle() && next_id > 0 && now < last_sent_at + beats)
            main = later_beats;
        Receiving side = receiving ? listening : off;
        if (receiving && now < in_meter.end) side = draining;
        if (receiving && end_timer.expiry() <= now) side = finishing;
        return side << 8 | main;
    }

    void ignore_start(Cycle now) {
        if (held_in_reset) {
            in_reset.raise(clock.edge(now), [] {
                return "A start was ignored, because reset_fsm is 1. That bit does not clear itself, and the 2025 "
                       "driver's reset_fsm() leaves it set. Write 0 to it, then start.";
            });
        } else if (mode == GeneratorMode::loopback) {
            if (static_cast<GeneratorMode>(*mode_register) == mode) return;
            in_loopback.raise(clock.edge(now), [] {
                return "A start was ignored, because the generator is in LOOPBACK, which never ends. Write 1 and then "
                       "0 to reset_fsm, then start the new mode.";
            });
        } else {
            control.report_busy(now);
        }
    }

    void report_wrapped_gap(Cycle now) {
        gap_wrapped.raise(clock.edge(now), [&] {
            return fmt::format(
                "time_between_packets is {}, but only 16 bits count, so the gap is {} cycles. Keep it below 65,536.",
                *time_between, gap);
        });
    }

    void report_timeout(Cycle now) {
        timed_out.raise(clock.edge(now), [&] {
            return fmt::format(
                "The generator stopped receiving after {} without a packet; the last of the run never "
                "came. The other findings say where packets were lost.",
                format_time(clock.span(receive_timeout)));
        });
    }

    std::string waiting_for() const override {
        if (mode == GeneratorMode::loopback) return "is in LOOPBACK, which never ends";
        if (sending) return "cannot send its next packet, because its output is not ready";
        return receiving ? "cannot end its run, because its collector is not ready" : "";
    }
};

const Models::Add<TrafficGenerator> generator_model{"vnx.traffic_generator",
                                                    "Produces, times, reflects or consumes packets", "alveo"};

}  // namespace
}  // namespace twinbed::alveo
