#pragma once

#include "tb/workloads/nvme/drive.h"

// What Linux makes of a call on a file that was opened with O_DIRECT.

namespace twinbed::nvme {

struct Call {
    Request::Kind kind = Request::Kind::read;
    const File* file = nullptr;
    std::int64_t offset = 0;
    std::int64_t size = 0;
    std::uint64_t address = 0;  ///< on the bus, or 0 for memory whose pages the kernel cannot pin
    bool durable = false;
};

struct Outcome {
    std::int64_t bytes = 0;  ///< which may be fewer than were asked for
    int error = 0;           ///< an errno
    std::string why{};       ///< for either, with the remedy
};

/// Checks a call. Returns its outcome if that is all, and else fills in the request that it comes to.
std::optional<Outcome> translate(const Call& call, Request& request);

/// Of a call whose request is done.
Outcome outcome_of(const Call& call, const Request& request);

/// A sentence on a call that failed or came up short.
std::string explain(const Call& call, const Outcome& outcome);

/// The CPU time of a request, apart from the system call itself.
struct Costs {
    enum class Stack { interrupts, polling, user_space };

    Costs(const File& file, const Request& request, Stack stack);

    Time before;  ///< its first command
    Time during;  ///< while the drive is at work
    Time after;   ///< its last completion
};

}  // namespace twinbed::nvme
