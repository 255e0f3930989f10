#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "models/core/time.h"
#include "models/nvme/protocol.h"

namespace twinbed::nvme {

/// A command, from its fetch to its completion.
struct Job {
    /// Bus addresses that follow each other.
    struct Segment {
        std::uint64_t address;
        std::int64_t size;
    };

    Command command;
    int queue = 0;
    std::int64_t epoch = 0;  ///< how many resets came before it
    bool holds_id = false;
    Status status = Status::success;
    std::uint32_t result = 0;

    std::int64_t size = 0;  ///< of its data
    bool to_host = false;
    bool scattered = false;  ///< whether it is a random write
    bool followed = false;   ///< whether its data is that of the job whose critical path is being followed
    std::vector<Segment> segments;
    std::size_t segment = 0;        ///< at which the next transfer starts
    std::int64_t into_segment = 0;  ///< and how far into it
    std::int64_t left = 0;          ///< the bytes that its present stage still waits for

    std::function<void(Time)> then;                 ///< what it does when its present stage is over
    std::function<void(Time, std::int64_t)> moved;  ///< runs for each part of its data that has landed

    void go_on(Time now) { std::exchange(then, nullptr)(now); }
};

}  // namespace twinbed::nvme
