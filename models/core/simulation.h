#pragma once

#include <cstdint>
#include <memory>

#include "models/core/scope.h"
#include "models/core/settings.h"
#include "models/core/time.h"

namespace sc_core {
class sc_event;
}

namespace twinbed {

/// The one simulation of this process: SystemC elaborates only once.
class Simulation : Pinned {
public:
    /// These three are set before the first model is built.
    std::uint64_t seed = 1;
    bool exact = false;
    Settings settings;

    enum class End { paused, starved, time_limit };

    /// Runs until a host calls pause(), nothing is left to do, or the kernel's time is `limit`. Can be called again.
    End run(Time limit = longest_run);

    /// Ends run() after the current delta cycle. Models take no further action until it is called again.
    void pause();

    /// From now on only hosts run, and no time passes. Lets them collect results from a run that has been cut short.
    void freeze();
    bool frozen() const;

    /// The kernel's time. For hosts only: a handler is given its own.
    static Time now();

    /// For a host: when a model or another host acts next, if any will.
    static Time next_activity();

private:
    class Driver;
    Driver& driver();
    Driver* driver_ = nullptr;
};

Simulation& simulation();

/// Lets a model wake hosts, such as with an interrupt. They see it `latency` after it is raised. A shorter latency
/// makes the run slower, because no block may run further ahead than that.
class Wake : Pinned {
public:
    explicit Wake(Time latency);
    ~Wake();

    void raise(Time now);
    const sc_core::sc_event& event() const { return *event_; }

private:
    Time latency_;
    std::unique_ptr<sc_core::sc_event> event_;
};

}  // namespace twinbed
