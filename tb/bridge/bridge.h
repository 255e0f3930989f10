#pragma once

#include <cstdio>
#include <span>

#include "models/core/param.h"
#include "tb/bridge/net/transport.h"

namespace twinbed::bridge {

class Gate;

/// A bridge's time policy. docs/co-simulation.md explains both.
struct Timing : Scope {
    Timing(Scope* scope, Time usual_settle)
        : Scope(scope),
          settle(this, "settle", usual_settle,
                 "The twin finishes work that is due this soon: in lockstep after each input, and when paced before a "
                 "buffer is read",
                 between(0_s, 86'400_s)) {}

    Param<std::string> policy{this, "time", "auto",
                              "Its time policy. auto follows the other bridges, or else is paced if one carries frames",
                              one_of({"auto", "lockstep", "paced"})};
    Param<Time> settle;
};

/// The simulated end of something to which real programs send. The gate decides when their inputs enter.
class Bridge {
public:
    /// What an input waits for, when time is paced.
    enum class Hold {
        nothing,
        clock,   ///< until the twin has caught up with the wall clock
        work,    ///< the same, and then until it has settled
        traffic  ///< or until steady traffic has ended, however much sooner than by the wall clock
    };

    struct Identity {
        std::string where;
        const char* kind;
        const Timing& timing;
        bool carries_frames;
    };

    virtual ~Bridge() = default;
    virtual Identity identity() const = 0;

    /// Not called for a check or a replay. Throws InputError.
    virtual std::unique_ptr<net::Transport> open(net::Reactor& reactor) = 0;

    virtual void handle(net::Input input) = 0;
    virtual Hold hold(const net::Input& /*input*/) const { return Hold::nothing; }

    /// Whether a peer waits for something that takes time, and so lets time move in lockstep.
    virtual bool is_busy() const { return false; }

protected:
    /// From a model's handler or a host. A replay compares the first `compared` bytes with its recording.
    void send_out(Time now, std::uint64_t peer, net::Message bytes, std::size_t compared = SIZE_MAX) const;

private:
    friend class Gate;

    Gate* gate_ = nullptr;
    std::size_t number_ = 0;
};

/// Prints a line on standard error. Nobody may be reading that any more, which is no reason to end a run.
inline void tell(const std::string& line) { static_cast<void>(std::fputs((line + "\n").c_str(), stderr)); }
/// The same span of real time.
inline net::Wall::duration real(Time time) { return std::chrono::nanoseconds(time.ps / (1_ns).ps); }

}  // namespace twinbed::bridge
