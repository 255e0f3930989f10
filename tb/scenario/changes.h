#pragma once

#include "models/core/param.h"
#include "platforms/platform.h"

namespace twinbed {

class Host;

/// New values for some parameters, checked before the run and applied during it.
struct Changes {
    /// `path` may hold * and ?. Throws InputError.
    void add(const Platform& platform, const std::string& path, const Node& value);

    void apply(Host& host) const;

    std::vector<std::pair<Parameter*, std::string>> values;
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

    /// A fault that is in force, with the value that it replaced.
    struct Layer {
        std::size_t fault;
        std::string below;
    };

    void end(std::size_t fault, Parameter& parameter);

    std::vector<Changes> changes_;
    std::map<Parameter*, std::vector<Layer>> layers_;
    std::vector<Event> events_;
};

}  // namespace twinbed
