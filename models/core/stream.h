#pragma once

#include "models/core/agenda.h"
#include "models/core/fifo.h"
#include "models/core/port.h"
#include "models/core/resource.h"

// AXI4-Stream ports, one packet at a time: data, last, dest, user and backpressure. Both ends share a clock and count
// its cycles. A packet's cycle is that of its first beat. docs/reference/plugins.md is the guide.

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
        if (now < first) [[unlikely]]
            first = now;
        end = now + packet.span;
    }

    /// From the first beat to the latest, both included.
    Cycle cycles() const { return first == no_cycle ? 0 : end - first; }

    void show(Snapshot& snapshot, const Clock& clock);
};

/// A task that can be held back until an output is ready.
class GatedTask : public Task {
public:
    using Task::Task;

    /// From now on the handler runs only when `output` can take a packet.
    void feeds(StreamOut& output);

    /// What decides when it acts, in steady traffic.
    enum class Role {
        follows,        ///< its input, for which it must have to wait at times
        is_held,        ///< its output, likewise
        sets_pace,      ///< it and others in its clock, with no jitter
        is_vouched_for  ///< something that its block shows to the snapshot
    };
    Role role = Role::follows;

protected:
    ~GatedTask() = default;
    Cycle open_from() const { return *open_from_; }
    [[gnu::cold]] void gate_on(StreamOut* output);
    void show_cycle(Snapshot& snapshot, Cycle& cycle) const;
    void show_waits(Snapshot& snapshot) const;

    StreamOut* gate_ = nullptr;
    Cycle starved_ = 0;  // for how long it has waited for nothing but its input
    Cycle held_ = 0;     // and for its output

private:
    friend class StreamOut;
    static constexpr Cycle always = 0;

    /// The gate's opening has become known.
    virtual void opened() = 0;

    const Cycle* open_from_ = &always;
};

/// Calls a handler at a cycle of the block's choice.
class Timer final : public GatedTask {
public:
    /// The handler is `void expire(Cycle now)`.
    template <class Owner, auto Expire>
    Timer(Owner* owner, const Clock& clock, Calls<Expire> /*handler*/) : GatedTask(owner, clock, &run<Owner, Expire>) {
        add_input();
    }

    /// Replaces any earlier setting. With feeds(), the handler also waits for `lag` cycles after the output is ready.
    void set(Cycle cycle, Cycle lag = 0) {
        expiry_ = cycle;
        lag_ = lag;
        if (!running()) schedule(due());
    }

    void cancel() { set(no_cycle); }
    Cycle expiry() const { return expiry_; }

private:
    Cycle due() const { return open_from() == no_cycle ? no_cycle : std::max(expiry_, open_from() + lag_); }
    void opened() override;
    void show_task(Snapshot& snapshot) override;

    template <class Owner, auto Expire>
    static void run(Task& task, Cycle cycle, Time time);

    Cycle expiry_ = no_cycle;
    Cycle lag_ = 0;
};

/// A pipeline that reads packets from its inputs, one at a time and in round robin. Its handler is called when an
/// input has a packet and the stage is free. It must take the packet, wait for an output, or pause the input.
class Stage final : public GatedTask {
public:
    /// The handler is `void handle(Cycle now, StreamIn& input)`.
    template <class Owner, auto Handle>
    Stage(Owner* owner, const std::string& name, std::string doc, const Clock& clock, Calls<Handle> /*handler*/)
        : GatedTask(owner, clock, &run<Owner, Handle>), load_(owner, name, std::move(doc), clock) {}

    /// Instead of feeds(), for a handler whose output depends on the packet. If `output` is not ready, returns true
    /// and has the handler called again when it is. Call it before doing anything that must not be done twice.
    inline bool must_wait_for(StreamOut& output, Cycle now);

    /// Has the handler look at its packet again, because a host has changed what it was waiting for.
    void stop_waiting(Cycle now);

    /// Lets other inputs have their turn although the present packet has not ended.
    void release_grant();

    /// Reads nothing more before this cycle.
    void rest_until(Cycle cycle) { free_at_ = std::max(free_at_, cycle); }

private:
    friend class StreamIn;

    void attach(StreamIn& input);
    Cycle due() const { return std::max(std::max(head_, free_at_), open_from()); }
    void wake() {
        if (!running()) hand_over(due());
    }
    void opened() override;
    [[gnu::cold]] void end_wait();
    void show_task(Snapshot& snapshot) override;

    template <class Owner, auto Handle>
    static void run(Task& task, Cycle cycle, Time time);

    [[gnu::cold]] void check_idle_handler(Cycle now, const StreamIn& input);
    inline StreamIn& arbitrate(Cycle now);
    [[gnu::noinline]] void note_choice(Cycle now);
    void count_waits(Cycle now, Cycle offered) {
        starved_ += now - std::max({done_at_, open_from(), output_ready_at_});
        held_ += now - std::max(done_at_, offered);
    }

    Cycle head_ = no_cycle;  // when an input that may be read next has a packet
    Cycle free_at_ = 0;
    Cycle done_at_ = 0;  // with the last packet
    Cycle output_ready_at_ = 0;
    StreamIn* only_input_ = nullptr;
    StreamIn* granted_ = nullptr;  // from the choice among several inputs until the end of its packet
    bool waiting_ = false;
    std::vector<StreamIn*> inputs_;
    std::uint64_t offering_ = 0;  // a bit for each input that has a packet and is not paused
    int turn_ = 0;
    std::uint64_t sole_offering_ = 0;  // at the last choice, if there was only one
    std::uint64_t last_offering_ = 0;
    std::int64_t close_calls_ = 0;  // choices that jitter could have changed
    Resource load_;
};

class StreamIn final : public Port {
public:
    /// `fifo` is what the input can hold, in beats and packets. It always takes one packet, however long.
    StreamIn(Stage& stage, const std::string& name, std::string doc, Fifo::Capacity fifo = {1});

    PacketData& front() const { return *fifo_.front().packet; }

    /// The cycle from which the front packet could have been read, or no_cycle if there is none.
    Cycle front_since() const { return fifo_.front().enters; }

    /// Reads the front packet, which keeps the stage busy for `cycles`, and at least until its last beat.
    /// Its room in the FIFO is free from the next cycle on, or from `held_until`, until when the stage rests too.
    inline Packet take(Cycle now, Cycle cycles, Cycle held_until = 0);

    /// Stops reading. `why` completes "<this model> ...", for the reports of stalls and overflows.
    void pause(const char* why);
    void resume(Cycle now);

    /// Calls the handler only when a packet's last beat is in.
    void store_and_forward() { store_and_forward_ = true; }

    /// Counts beats as they enter the FIFO. Only hosts may read the meter.
    void meter_entry(StreamMeter& meter) { entry_meter_ = &meter; }

    /// Gives a role to every task that backpressure from here can reach. Streams may form a loop, hence the depth.
    void cast_senders(GatedTask::Role role, int depth = 8) const;

    bool empty() const { return front_since() == no_cycle; }
    std::int64_t waiting() const { return fifo_.staying_packets(); }
    const char* why_paused() const { return why_paused_; }
    std::string_view kind() const override { return "stream input"; }
    Target& socket() { return target_.socket(); }

private:
    friend class Stage;
    friend class StreamOut;

    inline void receive(Cycle cycle, Cycle span, Packet& packet);
    void read_from(Cycle cycle, const char* why_not);
    Cycle head() const { return std::max(front_since(), readable_from_); }
    inline void update_head();
    [[gnu::cold]] void watch_take(Cycle now, Cycle cycles, Cycle leaves, PacketData& packet) const;
    inline void update_arbiter();
    void show_input(Snapshot& snapshot);

    Stage& stage_;
    Cycle readable_from_ = 0;  // no_cycle while paused
    const char* why_paused_ = nullptr;
    bool store_and_forward_ = false;
    std::uint64_t bit_ = 0;
    StreamOut* sender_ = nullptr;  // if it heeds backpressure
    StreamMeter* entry_meter_ = nullptr;
    StreamMeter* exit_meter_ = nullptr;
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

    /// The output must be ready. `cycle` is the handler's own or later.
    inline void send(Cycle cycle, Packet&& packet);

    /// For a sender that cannot be held back: it ignores readiness, asks for room(), and drops what does not fit.
    void never_waits();
    std::int64_t room(Cycle now) { return input_ ? input_->fifo_.room(now) : no_cycle; }

    /// The same, for a block whose steady traffic can be skipped.
    std::int64_t room_for(Cycle now, const PacketData& packet) {
        return input_ ? input_->fifo_.room(now, beats_of(packet.swing()), packet.unsampled) : no_cycle;
    }

    /// Counts beats as the other side accepts them. Only hosts may read the meter.
    void meter_exit(StreamMeter& meter) { exit_meter_ = &meter; }

    /// The paused input, if any, from which backpressure reaches this output.
    const StreamIn* blocker() const;

    void show(Snapshot& snapshot) override;

    std::string_view kind() const override { return "stream output"; }
    Initiator& socket() { return initiator_.socket(); }

private:
    friend class GatedTask;
    friend class Stage;
    friend class StreamIn;

    bool drive(Port& other) override;
    inline void room_freed();
    [[noreturn]] void refuse_early_send() const;
    [[gnu::noinline]] void send_slowly(Cycle cycle, Packet& packet);

    // TREADY: from this cycle there is room for another packet as long as the last. no_cycle while that is not known.
    Cycle ready_from_ = 0;
    Cycle sent_until_ = 0;
    std::int64_t last_beats_ = 0;
    const Clock& clock_;
    StreamIn* direct_ = nullptr;  // skips the socket, which stays bound
    StreamIn* input_ = nullptr;
    std::vector<GatedTask*> gated_;
    Hop hop_;
    Block* owner_;
    bool waits_ = true;
    Fifo::Capacity fifo_;
    StreamMeter* exit_meter_ = nullptr;
    PacketInitiator initiator_;
};

}  // namespace twinbed

#include "models/core/stream_path.h"
