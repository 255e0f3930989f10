#pragma once

#include <deque>

#include "models/pcie/channel.h"

namespace twinbed::gpu {

/// A copy between the GPU's memory and a bus address.
struct Copy {
    enum class Direction { to_device, from_device };

    Direction direction = Direction::to_device;
    std::uint64_t device_address = 0;
    std::uint64_t bus_address = 0;
    std::int64_t size = 0;
};

/// The DMA engines. Each does one copy at a time, and copies get them in the order in which they come.
class CopyEngines final : public Scope {
public:
    /// Gets the time at which the copy had left the engine, and that at which it was complete.
    using Done = std::function<void(Time sent, Time landed)>;

    CopyEngines(Scope* gpu, pcie::Requester& bus, SparseMemory& memory);

    /// What a copy costs before its first byte moves.
    Time overhead(Copy::Direction direction) { return *way(direction).overhead; }

    void start(Time now, const Copy& copy, Done done);

private:
    struct Way {
        Way(Scope* gpu, const std::string& name, const std::string& what, Time usual_overhead);

        Param<Time> overhead;
        Param<ByteRate> rate;
        pcie::Capacity capacity;
        Counter bytes;
    };

    struct Job {
        Copy copy;
        Done done;
    };

    struct Engine {
        explicit Engine(CopyEngines* owner);

        Done done;  // empty while it is free
        Time sent;
        pcie::Copier copier;
    };

    Way& way(Copy::Direction direction) { return direction == Copy::Direction::to_device ? to_device_ : from_device_; }

    void dispatch(Time now);
    void land(Time now, Engine& engine);

    pcie::Requester& bus_;
    SparseMemory& memory_;
    Param<int> count_{this, "copy_engines", 3, "Copies that can run at once", between(1, 64), Origin::source};
    Way to_device_{this, "h2d", "to the GPU", 2750_ns};
    Way from_device_{this, "d2h", "from the GPU", 1600_ns};
    std::deque<Engine> engines_;
    std::deque<Job> waiting_;
    Resource all_taken_{this, "copy_engines", "All copy engines, while a further copy waits for one"};
    Time waiting_since_;
};

}  // namespace twinbed::gpu
