#pragma once

#include "models/core/param.h"
#include "platforms/platform.h"

namespace twinbed {

class Host;

/// New values for some parameters, checked before the run and applied during it.
class Changes {
public:
    /// `path` may hold * and ?. Throws InputError.
    void add(const Platform& platform, const std::string& path, const Node& value);

    /// Returns the changes that would undo these.
    Changes apply(Host& host) const;
    bool empty() const { return values_.empty(); }

private:
    std::vector<std::pair<Parameter*, std::string>> values_;
};

/// A scenario's `faults`: changes at given times.
class Faults {
public:
    Faults(const Node& faults, const Platform& platform);
    void run(Host& host);

private:
    struct Event {
        Time time;
        std::size_t fault;
        bool begins;
    };

    std::vector<Changes> changes_;
    std::vector<Event> events_;
};

}  // namespace twinbed
