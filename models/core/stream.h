#pragma once

#include "models/core/agenda.h"
#include "models/core/fifo.h"
#include "models/core/port.h"
#include "models/core/resource.h"

// AXI4-Stream ports, one packet at a time: data, last, dest, user and backpressure. Both ends share a clock and count
// its cycles. A packet's cycle is that of its first beat. docs/streams.md is the guide.

namespace twinbed {

class StreamIn;
class StreamOut;

/// Counts the beats that pass one point of a stream.
struct StreamMeter {
    std::int64_t bytes = 0;
    std::int64_t packets = 0;
    Cycle first = no_cycle;
    Cycle end = 0;

    void count(Cycle now, const PacketData& packet) {
        bytes += packet.size();
        packets += packet.last() ? 1 : 0;
        first = std::min(first, now);
        end = now + packet.span;
    }

    /// From the first beat to the latest, both included.
    Cycle cycles() const { return first == no_cycle ? 0 : end - first; }
};

/// A task that can be held back until an output is ready.
class GatedTask : public Task {
public:
    using Task::Task;

    /// From now on the handler runs only when `output` can take a packet.
    void feeds(StreamOut& output);

    /// For a handler whose output depends on the packet. Returns true, and has the handler called again later, if
    /// `output` is not ready at `now`. Call it before doing anything that must not be done twice.
    bool must_wait_for(StreamOut& output, Cycle now);

protected:
    Cycle open_from() const;

    /// Whether the handler may run now. If so, a wait from must_wait_for() is over.
    bool pass_gate(Cycle now) {
        if (open_from() > now) return false;
        end_wait();
        return true;
    }

    void end_wait() {
        gate_ = usual_gate_;
        waiting_ = false;
    }

    bool is_waiting() const { return waiting_; }

private:
    friend class StreamOut;
    void gate_on(StreamOut& output);

    StreamOut* gate_ = nullptr;
    StreamOut* usual_gate_ = nullptr;
    bool waiting_ = false;
};

/// Calls a handler at a cycle of the block's choice.
class Timer final : public GatedTask {
public:
    template <class Owner>
    Timer(Owner* owner, const Clock& clock, void (Owner::*expire)(Cycle))
        : GatedTask(owner, clock), expire_(owner, expire) {
        add_input();
    }

    /// Replaces any earlier setting.
    void set(Cycle cycle) {
        expiry_ = cycle;
        reschedule();
    }

    void cancel() { set(no_cycle); }
    Cycle expiry() const { return expiry_; }

private:
    Cycle due() const override { return std::max(expiry_, open_from()); }
    Cycle act(Cycle now) override;

    Handler<Cycle> expire_;
    Cycle expiry_ = no_cycle;
};

/// A pipeline that reads packets from its inputs, one at a time and in round robin. Its handler is called when an
/// input has a packet and the stage is free. It must take the packet, wait for an output, or pause the input.
class Stage final : public GatedTask {
public:
    template <class Owner>
    Stage(Owner* owner, const std::string& name, std::string doc, const Clock& clock,
          void (Owner::*handle)(Cycle, StreamIn&))
        : GatedTask(owner, clock), handle_(owner, handle), load_(owner, name, std::move(doc)) {}

    /// Reads nothing more before this cycle.
    void rest_until(Cycle cycle) { free_at_ = std::max(free_at_, cycle); }

    /// Has the handler look at its packet again, because a host has changed what it was waiting for.
    void stop_waiting(Cycle now) {
        end_wait();
        rest_until(now);
        reschedule();
    }

private:
    friend class StreamIn;

    void attach(StreamIn& input);
    void packet_arrived();
    Cycle due() const override;
    Cycle act(Cycle now) override;
    StreamIn& arbitrate(Cycle now);

    Handler<Cycle, StreamIn&> handle_;
    std::vector<StreamIn*> inputs_;
    StreamIn* granted_ = nullptr;  // from the choice of an input until the end of its packet
    std::size_t turn_ = 0;
    Cycle free_at_ = 0;
    Resource load_;
};

class StreamIn final : public Port {
public:
    /// `fifo` is what the input can hold, in beats and packets. It always takes one packet, however long.
    StreamIn(Stage& stage, const std::string& name, std::string doc, Fifo::Capacity fifo = {1});

    PacketData& front() const { return *inbox_.front().packet; }

    /// The cycle from which the front packet could have been read.
    Cycle front_since() const { return inbox_.front().readable; }

    /// Reads the front packet, which keeps the stage busy for `cycles`, and at least until its last beat.
    /// Its room in the FIFO is free from the next cycle on, or from `held_until`, until when the stage rests too.
    Packet take(Cycle now, Cycle cycles, Cycle held_until = 0);

    /// Stops reading. `why` completes "<this model> ...", for the reports of stalls and overflows.
    void pause(const char* why);
    void resume(Cycle now);

    /// Calls the handler only when a packet's last beat is in.
    void store_and_forward() { store_and_forward_ = true; }

    /// Counts beats as they enter the FIFO, or as they leave it. Only hosts may read the meter.
    void meter_entry(StreamMeter& meter) { entry_meter_ = &meter; }
    void meter_exit(StreamMeter& meter) { exit_meter_ = &meter; }

    std::int64_t waiting() const { return static_cast<std::int64_t>(inbox_.size()); }
    const char* why_paused() const { return why_paused_; }
    std::string_view kind() const override { return "stream input"; }
    Target& socket() { return target_.socket(); }

private:
    friend class Stage;
    friend class StreamOut;
    struct Entry {
        Cycle readable;
        Packet packet;
    };

    void receive(Cycle cycle, Packet packet);
    void record_take(Cycle now, const PacketData& packet) const;
    void update_head() { head_ = inbox_.empty() || why_paused_ ? no_cycle : std::max(front_since(), resumed_at_); }

    Stage& stage_;
    Ring<Entry> inbox_;
    Cycle head_ = no_cycle;  // when the stage can next read from here
    Cycle resumed_at_ = 0;
    const char* why_paused_ = nullptr;
    bool store_and_forward_ = false;
    StreamOut* sender_ = nullptr;
    StreamMeter* entry_meter_ = nullptr;
    StreamMeter* exit_meter_ = nullptr;
    StreamMeter* senders_meter_ = nullptr;
    Fifo fifo_;
    Probe transfer_probe_;
    Probe bytes_probe_;
    Probe dest_probe_;
    PacketTarget target_;
};

class StreamOut final : public Port {
public:
    /// `fifo` lies on this side of the connection. For full rate, it and the input's FIFO together need twice as many
    /// beats as the block's latency has cycles.
    StreamOut(Block* owner, const std::string& name, std::string doc, const Clock& clock, Fifo::Capacity fifo = {});

    /// TREADY: from this cycle there is room for another packet as long as the last. no_cycle while that is not known.
    Cycle ready_from() const { return ready_from_; }

    /// The output must be ready. `cycle` is the handler's own or later, and after the last beat sent before.
    void send(Cycle cycle, Packet packet);

    /// For a sender that cannot be held back: it ignores readiness, asks for room(), and drops what does not fit.
    void never_waits();
    std::int64_t room(Cycle now) { return input_ ? input_->fifo_.room(now) : no_cycle; }

    /// Counts beats as the other side accepts them. Only hosts may read the meter.
    void meter_exit(StreamMeter& meter) { exit_meter_ = &meter; }

    /// The paused input, if any, from which backpressure reaches this output.
    const StreamIn* blocker() const;

    std::string_view kind() const override { return "stream output"; }
    Initiator& socket() { return initiator_.socket(); }

private:
    friend class GatedTask;
    friend class StreamIn;

    bool drive(Port& other) override;
    void room_freed();

    Block* owner_;
    const Clock& clock_;
    StreamIn* input_ = nullptr;
    bool direct_ = false;  // skips the socket, which stays bound
    bool waits_ = true;
    Cycle ready_from_ = 0;
    Cycle sent_until_ = 0;
    std::int64_t last_beats_ = 0;
    std::vector<GatedTask*> gated_;
    Fifo::Capacity fifo_;
    StreamMeter* exit_meter_ = nullptr;
    Hop hop_;
    PacketInitiator initiator_;
};

inline Cycle GatedTask::open_from() const { return gate_ ? gate_->ready_from() : 0; }

inline bool GatedTask::must_wait_for(StreamOut& output, Cycle now) {
    if (output.ready_from() <= now) return false;
    gate_on(output);
    waiting_ = true;
    return true;
}

}  // namespace twinbed
