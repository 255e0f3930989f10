#include <deque>
#include <unordered_map>

#include <fmt/core.h>

#include "models/core/fifo.h"
#include "models/core/model.h"
#include "models/core/resource.h"
#include "models/core/snapshot.h"
#include "models/core/stream.h"
#include "models/ethernet/headers.h"
#include "models/ethernet/jack.h"

namespace twinbed::ethernet {
namespace {

/// An output-queued learning switch that drops at the tail.
/// Not modelled: VLANs, spanning tree, sending PAUSE, priorities, a buffer that ports share, a limit on the address
/// table.
class Switch final : public Model {
public:
    explicit Switch(const sc_core::sc_module_name& name) : Model(name) {
        for (int number = 0; number < *port_count; ++number) ports.emplace_back(this, fmt::format("port{}", number));
    }

private:
    struct SwitchPort : Block {
        SwitchPort(Switch* owner, const std::string& name)
            : Block(owner),
              device(*owner),
              rx(this, name + ".rx", "", calls<&SwitchPort::receive>),
              tx(this, name + ".tx", ""),
              jack(this, name, "An Ethernet port", rx, tx, Fec::as_the_other_end, [this] { line_changed(); }),
              buffer(this, name + ".buffer", picosecond_clock, {*owner->buffer_size}, "bytes"),
              received(this, name + ".rx_frames", "Frames received"),
              sent(this, name + ".tx_frames", "Frames given a slot on the wire") {
            shares_state();
            rx.delay_by(*owner->latency, owner->stores);
            if (!*owner->heeds_pause) return;
            timer.emplace(this, picosecond_clock, calls<&SwitchPort::send_queued>).role = Timer::Role::is_vouched_for;
        }

        void send_queued(Cycle cycle) {
            const Time now{cycle};
            Fifo::Item& first = buffer.front();
            const std::int64_t stored = first.packet->size() + frame::fcs_size;
            first.packet->count_as_waiting(now - Time{first.enters});
            if (now - Time{first.enters} > long_wait && paused_until > Time{first.enters}) [[unlikely]]
                device.report_backlog(now, *this);
            const Time end = send(now, std::move(first.packet));
            buffer.leave(end.ps);
            if (Probe::any_recorded()) buffer.record(end.ps, -stored);
            plan(now);
        }

        void plan(Time now) {
            const Fifo::Item& first = buffer.front();
            timer->set(
                first.enters == no_cycle
                    ? no_cycle
                    : std::max({now, ready_at(Time{first.enters}, *first.packet), paused_until, wire.free_at()}).ps);
        }

        /// Cutting through to a faster link must not run out of bits.
        Time ready_at(Time arrived, const PacketData& frame) const {
            const Time wire_time = wire.time_for(frame::size_on_wire(frame.size()));
            return device.stores ? arrived : arrived + std::max(frame.wire_time - wire_time, Time{});
        }

        /// Returns when its last bit has left.
        Time send(Time ready, Packet frame) {
            const std::int64_t size = frame::size_on_wire(frame->size());
            const Time wire_time = frame->wire_time = wire.time_for(size);
            const Time start = wire.reserve(ready, size + frame::gap_size).start;
            ++sent;
            frame->count_as_waiting(start - ready);
            tx.send(start, std::move(frame));
            return start + wire_time;
        }

        void receive(Time now, Packet frame) {
            ++received;
            device.forward(now, *this, std::move(frame));
        }

        void line_changed() {
            if (wire.free_at() == Time{}) wire = Serializer(jack.line().rate);
            if (jack.line().up) return;
            for (auto& [address, station] : device.stations) station.is_forgotten |= station.port == this;
        }

        void show(Snapshot& snapshot) {
            snapshot.same(sender_changes, "merges streams in an order that depends on the phases of clocks");
            snapshot.ends_at(paused_until);
            wire.show(snapshot);
            buffer.show_items(snapshot);
        }

        Switch& device;
        FrameIn rx;
        FrameOut tx;
        Jack jack;
        Serializer wire;
        Fifo buffer;
        Counter received;
        Counter sent;

        // Without PAUSE, a frame gets its time on the wire as it comes, which needs no timer.
        std::optional<Timer> timer;
        Time paused_until;

        const SwitchPort* last_sender = nullptr;
        std::int64_t sender_changes = 0;
        Steady steady{this, [this](Snapshot& snapshot, bool) { show(snapshot); }};
    };

    struct Station {
        SwitchPort* port;
        Time seen;
        bool is_forgotten = false;  // because its link went down; the rest is kept only to explain a flood
    };

    static constexpr const char* cut_through = "cut-through";
    static constexpr Time long_wait = 1_ms;

    Param<int> port_count{this, "ports", 4, "Number of ports, named port0 and up", between(2, 256)};
    Param<std::string> mode{this,
                            "mode",
                            cut_through,
                            "Whether a frame may leave before all of it has come",
                            one_of({cut_through, "store-and-forward"}),
                            Origin::assumed};
    Param<Time> latency{this,
                        "latency",
                        840_ns,
                        "From a frame's first bit in, or its last when storing, to its first bit out",
                        between(0_ns, 1_s),
                        Origin::fitted};
    Param<Bytes> buffer_size{this, "buffer", 1_MiB, "Queue of each output", between(64_B, 1_GiB), Origin::assumed};
    Param<Time> ageing{
        this, "ageing", 300_s, "How long a silent address is remembered", between(0_s, 86'400_s), Origin::datasheet};

    Param<bool> heeds_pause{this, "pause", false, "Whether an output stops when the device on it sends PAUSE"};
    Source copies{this, "flood_copies", "Further copies of flooded frames"};
    Counter flooded{this, "flooded", "Frames sent to every other port"};
    Sink filtered{this, "filtered", "Frames with no other port to go to"};
    Drop overflow{this, "switch-overflow", "Frames that did not fit in an output's queue"};
    Drop invalid{this, "bad-frame", "Runts, and when storing, frames with a bad FCS"};
    Finding moved{this, "address-flapping", "One source address was seen on two ports"};
    Finding forgotten{this, "address-forgotten", "Frames came for a device whose link had gone down"};
    Finding paused{this, "pause-ignored", "A PAUSE frame came while pause was off"};
    Finding backlog{this, "pause-backlog", "Frames waited for over 1 ms at an output that was being paused"};

    bool stores = *mode != cut_through;
    std::deque<SwitchPort> ports;
    std::unordered_map<MacAddress, Station> stations;
    Steady steady{this, [this](Snapshot& snapshot, bool) { show_stations(snapshot); }};

    Time input_delay() const override { return *latency; }

    void show_stations(Snapshot& snapshot) {
        snapshot.same(std::ssize(stations));
        for (auto& [address, station] : stations) {
            snapshot.moves(station.seen);
            snapshot.ends_at(station.seen + *ageing);
        }
    }

    void forward(Time now, SwitchPort& from, Packet frame) {
        if (frame->size() < frame::least_size || (stores && frame->bad_fcs)) [[unlikely]] {
            const char* cause = frame->bad_fcs ? "had a bad FCS. Look for bit errors on its link"
                                               : "was shorter than 64 bytes. Have the sender pad its frames";
            return invalid(now, std::move(frame),
                           [&] { return fmt::format("A frame from {} {}.", from.jack.name(), cause); });
        }
        if (pause::is_one(frame->head())) [[unlikely]]
            return take_pause(now, from, std::move(frame));
        learn(now, from, *frame);
        SwitchPort* to = look_up(now, load_big<6>(frame->head() + frame::destination));
        if (!to) return flood(now, from, std::move(frame));
        if (to == &from) return filtered.deliver(std::move(frame));
        transmit(now, from, *to, std::move(frame));
    }

    void take_pause(Time now, SwitchPort& from, Packet frame) {
        const auto quanta = static_cast<std::int64_t>(load_big<2>(frame->head() + pause::quanta));
        filtered.deliver(std::move(frame));
        from.paused_until = now + from.wire.time_for(quanta * pause::quantum_bytes);
        if (from.timer) return from.plan(now);
        paused.raise(now, [&] {
            return fmt::format(
                "The device on {} asked for a pause, and this switch has no flow control. Send it less, or turn {} on.",
                from.jack.name(), heeds_pause.path());
        });
    }

    void report_backlog(Time now, const SwitchPort& port) {
        backlog.raise(now, [&] {
            return fmt::format(
                "Frames waited for over {} in the queue of {}, because the device there takes them more slowly than "
                "they come, and keeps asking for pauses. They are not lost, but may come after a timeout. Widen what "
                "limits that device, such as its PCIe links, or send it less.",
                format_time(long_wait), port.jack.name());
        });
    }

    void learn(Time now, SwitchPort& from, const PacketData& frame) {
        const MacAddress source = load_big<6>(frame.head() + frame::source);
        if (is_group(source) || frame.bad_fcs || !from.jack.line().up) return;
        const Station known = std::exchange(stations[source], {&from, now});
        const SwitchPort* before = known.port;
        if (!before || before == &from || known.is_forgotten) return;
        moved.raise(now, [&] {
            return fmt::format(
                "Frames from the MAC address {} came in on both {} and {}. Either two cards share it, so give each its "
                "own, or the cables form a loop, in which broadcasts circle for ever, so remove one.",
                format_mac(source), before->jack.name(), from.jack.name());
        });
    }

    SwitchPort* look_up(Time now, MacAddress address) {
        const auto known = stations.find(address);
        if (known == stations.end() || now - known->second.seen > *ageing) return nullptr;
        if (!known->second.is_forgotten) return known->second.port;
        forgotten.raise(now, [&] {
            return fmt::format(
                "Frames for {} were flooded to the other ports, because the link of {}, where it was, had gone down. "
                "They are lost while it is. Once it is up, have that device send something.",
                format_mac(address), known->second.port->jack.name());
        });
        return nullptr;
    }

    void flood(Time now, const SwitchPort& from, Packet frame) {
        ++flooded;
        SwitchPort* previous = nullptr;
        for (SwitchPort& port : ports) {
            if (&port == &from || !port.jack.line().up) continue;
            if (previous) transmit(now, from, *previous, copies.copy(*frame));
            previous = &port;
        }
        if (!previous) return filtered.deliver(std::move(frame));
        transmit(now, from, *previous, std::move(frame));
    }

    void transmit(Time now, const SwitchPort& from, SwitchPort& port, Packet frame) {
        port.sender_changes += std::exchange(port.last_sender, &from) == &from ? 0 : 1;
        const std::int64_t stored = frame->size() + frame::fcs_size;
        if (port.buffer.room(now.ps, frame->swing(), frame->unsampled) < stored) [[unlikely]] {
            return overflow(now, std::move(frame), [&] {
                if (stored > *buffer_size)
                    return fmt::format("Frames of {} bytes do not fit in a queue. Raise {}.", stored,
                                       buffer_size.path());
                if (port.timer && port.paused_until > Time{port.buffer.front().enters})
                    return fmt::format(
                        "The queue of {} was full, because the device there kept asking for pauses. Widen what limits "
                        "that device, such as its PCIe links, or send it less.",
                        port.jack.name());
                return fmt::format(
                    "The queue of {} was full: more came for it than its link can carry. Send less, "
                    "or for short bursts raise {}.",
                    port.jack.name(), buffer_size.path());
            });
        }
        if (port.timer) {
            port.buffer.enter(now.ps, stored).packet = std::move(frame);
            if (Probe::any_recorded()) port.buffer.record(now.ps, stored);
            return port.plan(now);
        }
        const Time ready = port.ready_at(now, *frame);
        port.buffer.hold(now.ps, port.send(ready, std::move(frame)).ps, stored);
    }
};

const Models::Add<Switch> switch_model{"ethernet.switch", "A learning switch with finite output queues"};

}  // namespace
}  // namespace twinbed::ethernet
