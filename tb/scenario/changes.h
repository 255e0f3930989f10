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

/// A scenario's `faults`: changes at given times, or at random ones.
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

    void add(const Node& fault, const Platform& platform);
    void end(std::size_t fault, Parameter& parameter);

    std::vector<Changes> changes_;
    std::map<std::string, int> alike_;  // how many faults have one target and the same parameters
    std::map<Parameter*, std::vector<Layer>> layers_;
    std::vector<Event> events_;
};

}  // namespace twinbed
