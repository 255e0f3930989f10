#pragma once

#include "models/core/counter.h"
#include "models/pcie/root_complex.h"

namespace twinbed::pcie {

using Command = Transfer::Command;

struct Request {
    Command command = Command::write;
    std::uint64_t address = 0;  ///< on the bus
    std::int64_t size = 0;
};

/// The side of a device, or of the CPU, that reads and writes bus addresses. Its read() and write() move the bytes,
/// and a Channel says when.
class Requester : Pinned {
public:
    struct Limits {
        std::int64_t largest_write;
        std::int64_t largest_read;  ///< MRRS
        int tags;
        Time tag_overhead{};  ///< for which a tag is held beyond its read's round trip
    };

    Requester(Scope* scope, Node& node, Limits limits);

    RootComplex& root() const { return node_.root(); }

    /// What cannot be reached raises a finding. It reads as ones, a write to it is lost, and both return false.
    bool read(Time now, std::uint64_t address, std::span<std::uint8_t> data);
    bool write(Time now, std::uint64_t address, std::span<const std::uint8_t> data);

    /// The same between the bus and a memory of the device's own. Such a copy is abandoned if it faults.
    void read(Time now, std::uint64_t address, SparseMemory& own, std::uint64_t own_address, std::int64_t size);
    void write(Time now, std::uint64_t address, const SparseMemory& own, std::uint64_t own_address, std::int64_t size);

    /// `written` runs whenever something writes to this memory. Polling it would find the same.
    void watch(std::uint64_t address, std::int64_t size, std::function<void(Time)> written) const;

    /// All its transfers are for the job whose critical path is being followed.
    void follow() { followed_ = true; }
    bool is_followed(const Request& request) { return follows(locate(request).window); }
    bool can_reach(const Request& request) { return locate(request).window != nullptr; }

    /// Where a request arrives. If nowhere, this raises the finding and returns null.
    const Window* reach(Time now, const Request& request) {
        const Window* window = locate(request).window;
        if (!window) report_failure(now, request);
        return window;
    }

    /// Throws InputError if the way to this address is closed.
    void require_route(Command command, std::uint64_t address);

    /// Counts the TLP of a register access, and returns how long it takes. It waits behind one TLP on each busy link.
    Time carry_word(const std::vector<Link::Direction*>& way, std::int64_t bytes) const;

private:
    friend class Channel;

    struct Destination {
        const Window* window = nullptr;
        const Route* route = nullptr;
    };

    struct Recent {
        std::uint64_t start = 0;
        std::uint64_t size = 0;
        Command command = Command::write;
        Destination destination;
    };

    /// Empty if the request cannot arrive.
    Destination locate(const Request& request) {
        if (closings_ != root().closings()) [[unlikely]]
            return look_up(request);
        for (const Recent& recent : recent_) {
            const std::uint64_t offset = request.address - recent.start;
            if (offset >= recent.size || recent.command != request.command) continue;
            if (static_cast<std::uint64_t>(request.size) <= recent.size - offset) return recent.destination;
        }
        return look_up(request);
    }

    bool follows(const Window* window) const { return followed_ || (window && window->followed); }
    Destination look_up(const Request& request);
    [[gnu::cold]] void report_failure(Time now, const Request& request);
    std::string explain_closed(Command command, const Route& route) const;

    Node& node_;
    Limits limits_;
    Capacity tags_;
    Finding fault_;
    Finding no_route_;
    std::array<Recent, 8> recent_;  // a device mostly goes round a few buffers and queues
    std::size_t next_recent_ = 0;
    std::int64_t closings_ = 0;
    bool followed_ = false;
};

}  // namespace twinbed::pcie
