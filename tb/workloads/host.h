#pragma once

#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "models/core/scope.h"
#include "models/core/time.h"

namespace twinbed {

class Wake;

/// Runs host programs as SystemC threads. Those that wake at the same instant go in the order of their start, which
/// the kernel alone does not promise.
class Host : Pinned {
public:
    /// A host program that is waiting for a device.
    struct Waiter {
        std::string where;
        std::function<std::string()>
            explain;  ///< a sentence without its full stop, for the report of a stall; or nothing
        std::function<double()> progress{};
    };

    /// Lists a waiter for as long as it lives.
    class Waiting : Pinned {
    public:
        Waiting(Host& host, Waiter waiter)
            : host_(host), entry_(host.waiters.insert(host.waiters.end(), std::move(waiter))) {}
        ~Waiting() { host_.waiters.erase(entry_); }

    private:
        Host& host_;
        std::list<Waiter>::iterator entry_;
    };
    Host();
    ~Host();

    /// Starts a program. An exception that escapes it pauses the simulation, and is kept for rethrow().
    void spawn(std::function<void()> program);

    /// Runs programs side by side, and returns when all have ended.
    void run_in_parallel(const std::vector<std::function<void()>>& programs);

    void sleep(Time time);

    /// Returns once every other program has gone to sleep at this instant. Only one program may use it.
    void let_others_finish();

    /// Sleeps until `deadline`, or until `wake` is raised or a host changes something.
    /// A program that `only_looks` on waking leaves steady traffic steady.
    void doze(Time deadline, const Wake* wake, bool only_looks = false);

    /// Dozes until a condition holds, and says whether it does. It gives up at the deadline, or when the run is ended.
    bool wait_until(Waiter waiter, const std::function<bool()>& holds, const Wake* wake, Time deadline = Time::never());

    /// Sleeps until `wake` is raised.
    void await(const Wake& wake);

    /// Tells pollers that a host has changed something.
    void note_change();

    /// Ends every wait, now and later, without time passing. The simulation must be frozen.
    void stop();
    bool stopping() const { return stopping_; }

    void rethrow() const;

    std::list<Waiter> waiters;

    /// Called whenever a program wakes.
    std::function<void()> heartbeat;

private:
    struct Kernel;

    void take_turn(bool only_looks = false);

    std::unique_ptr<Kernel> kernel_;
    bool stopping_ = false;
    std::exception_ptr failure_;
};

}  // namespace twinbed
