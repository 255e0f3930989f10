#pragma once

#include "models/core/track.h"
#include "tb/workloads/host.h"

namespace twinbed {

namespace host {
class Machine;
}

/// A program's thread on a modelled host. Its work takes one of the cores, and it has a track in the timeline.
class Thread : Pinned {
public:
    struct Wait {
        const char* label;
        const Wake* wake;  ///< raised when the condition may have come to hold; other threads use Host::note_change()
        std::function<bool()> until;
        std::function<std::string()>
            explain{};  ///< completes "<the thread> ...", for the report of a stall, if it belongs there
        Time deadline = Time::never();
    };

    /// Only before the run. A name that is taken gets a number.
    Thread(Host& host, host::Machine& machine, const std::string& name);

    void work(const char* label, Time time);

    /// A delay that the program has chosen, which counts as no load.
    void pause(const char* label, Time time);

    /// Returns whether the condition holds, which it need not after the deadline or when the run is being ended.
    bool wait(const Wait& wait);

    const std::string& name() const { return name_; }
    bool stopping() const { return host_.stopping(); }
    host::Machine& machine() const { return machine_; }

private:
    Host& host_;
    host::Machine& machine_;
    std::string name_;
    Track track_;
};

}  // namespace twinbed
