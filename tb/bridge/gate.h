#pragma once

#include "models/core/agenda.h"
#include "models/core/simulation.h"
#include "tb/bridge/bridge.h"
#include "tb/bridge/tape.h"
#include "tb/bridge/wall_clock.h"
#include "tb/output/result.h"
#include "tb/workloads/host.h"

namespace twinbed::bridge {

/// The one place at which real programs enter the simulation. It is a host program, and no model runs past a host's
/// next waking, so simulated time moves only as far as the gate sleeps.
class Gate : Pinned {
public:
    Gate(Host& host, Tape& tape) : host_(host), tape_(tape) {}

    Tape& tape() const { return tape_; }

    void add(Bridge& bridge);

    /// For a step that will call open() itself, once the platform is ready. Otherwise the run does so as it starts.
    void leave_opening_to_step() { waits_for_step_ = true; }
    bool opens_at_start() const { return !waits_for_step_; }

    bool is_empty() const { return ends_.empty(); }
    bool is_open() const { return is_open_; }
    bool carries_frames() const;

    /// Settles the time policy, and with `for_real` makes the sockets. Throws InputError.
    void prepare(bool for_real);

    /// Says where the bridges listen, and starts to let inputs in.
    void open();

    /// Sends what is left, and closes the sockets.
    void close(Result& result);

    const char* policy() const { return paced_ ? "paced" : "lockstep"; }

    /// Lets nothing in. Whatever holds the simulation for long calls it, so that clients get their signs of life.
    void look_at_sockets();

    /// What those are doing is out of sight, so the twin never counts as still.
    bool has_remote_cards = false;

    /// Whether a paced twin may outrun the wall clock for a peer that polls.
    bool hurries = false;

private:
    friend class Bridge;

    /// A bridge with its real end.
    struct End {
        Bridge& bridge;
        Bridge::Identity identity;
        int channel;
        std::unique_ptr<net::Transport> transport{};
        std::optional<net::Input> waiting{};
        Time due = Time::never();  // of the input that waits
    };

    struct Output {
        End* end;
        Time time;
        std::uint64_t peer;
        net::Message bytes;
    };

    void choose_policy();
    void announce() const;
    void run_live();

    void run_replay();
    void move_in_lockstep(Time next);
    void move_paced(Time next, Time allowed);
    void pass_idle_time(Time next, Time due);
    bool admit_paced(End& end, Time next);
    Time catch_up_until(const End& end);
    bool is_hurrying(const End& end, Time next) const;
    void deliver(End& end, net::Input input);
    bool report_stall();
    bool is_busy() const;
    void step(Time next, Time limit);
    void flush();

    Host& host_;
    Tape& tape_;
    std::optional<net::Reactor> reactor_;
    std::deque<End> ends_;
    std::vector<Output> outputs_;
    Wake output_ready_{Agenda::longest_lookahead};
    bool waits_for_step_ = false;
    bool is_open_ = false;
    bool paced_ = false;
    bool stall_reported_ = false;
    std::size_t turn_ = 0;  // of the bridges, in lockstep
    Time settled_at_;
    Time stride_;
    WallClock clock_;
    net::Wall::time_point next_look_;
    std::optional<Result::Finding> fell_behind_;
};

}  // namespace twinbed::bridge
