#pragma once

#include <functional>

#include "models/core/time.h"
#include "models/nvme/protocol.h"

namespace twinbed::nvme {

/// What a program hands to the driver, which splits it into commands. It must stay in place until it is done.
struct Request {
    enum class Kind { read, write, trim, write_zeroes, flush, raw };

    Kind kind = Kind::read;
    std::int64_t offset = 0;  ///< on the drive; it and the size are whole blocks
    std::int64_t size = 0;
    std::uint64_t address = 0;  ///< on the bus
    bool durable = false;       ///< FUA
    Command raw{};              ///< sent as it is, but for its id, and for its PRPs if the request has a size
    std::function<void(Time)> done{};

    // What came of it.
    Status status = Status::success;  ///< of the first command that failed
    bool lost = false;                ///< the drive never answered
    std::uint32_t result = 0;

    // The driver's own.
    std::int64_t sent = 0;
    int commands_open = 0;
    bool all_sent = false;

    bool failed() const { return lost || status != Status::success; }
    bool moves_data() const { return kind == Kind::read || kind == Kind::write; }
};

/// What the driver has learnt from the drive.
struct Geometry {
    /// The block layer's default limit on a request.
    static constexpr std::int64_t largest_request = std::int64_t{1280} * 1024;

    std::int64_t size = 0;
    int block_shift = 9;
    std::int64_t largest_transfer = largest_request;
    std::int64_t boundary = 0;  ///< which no read or write may cross, if there is one
    bool volatile_cache = false;

    std::int64_t block() const { return std::int64_t{1} << block_shift; }

    /// How much of a request, from `done` bytes into it, one command takes.
    std::int64_t command_size(const Request& request, std::int64_t done) const;
    int count_commands(const Request& request) const;
};

}  // namespace twinbed::nvme
