#pragma once

#include "models/core/ring.h"
#include "models/pcie/requester.h"

namespace twinbed::pcie {

/// Times the transfers of one DMA engine. They go on the links one after the other, and land in order while later ones
/// are already under way. The owner moves the bytes when one lands.
class Channel final : public Block {
public:
    /// Each runs once for every transfer.
    struct Handlers {
        std::function<void(Time)> landed;  ///< a write has reached its target, or a read's data is back
        std::function<void(Time)> sent{};  ///< the engine is free for the next
    };

    Channel(Scope* scope, Requester& requester, Handlers handlers);

    enum class Counts { bytes, transfers };

    /// Limits the engine's own rate.
    void limit(Capacity& engine, Counts counts = Counts::bytes) {
        if (std::exchange(engine_, &engine) != &engine) shapes_.clear();
        counts_ = counts;
    }

    /// Queues a transfer, which may have several parts.
    void start(Time now, std::initializer_list<Request> parts);

    /// A frame was lost while it waited for this channel. That counts against what holds its transfer back.
    void blame_limit() {
        if (limit_) limit_->load_.blame();
    }

    /// How long a transfer was queued behind another, in all.
    Time time_stalled() const { return stalled_; }

private:
    friend class Sharing;

    /// All that decides what one part of a transfer costs.
    struct Shape {
        const Route* route = nullptr;  // null if it goes nowhere
        std::int64_t size = 0;
        std::int64_t head = 0;  // the bytes before the first 4 KiB boundary
        Command command = Command::write;
        bool last = false;  // of its transfer
        bool followed = false;

        bool operator==(const Shape&) const = default;
    };

    struct Claim {
        Capacity* capacity;
        double units;
        Link::Direction* link = nullptr;  // the same, if it is one
        std::int64_t tlps = 0;
    };

    void begin_transfer(Time now);
    bool take_shapes();
    void work_out_claims();
    void add_write(const Shape& shape);
    void add_read(const Shape& shape);
    void claim_links(const std::vector<Link::Direction*>& way, std::int64_t tlps, std::int64_t bytes);
    Claim& claim(Capacity& capacity, double units);
    double time_per_byte(const Claim& claim) const { return claim.capacity->picoseconds_for(claim.units) * per_byte_; }
    void run_alone();
    void book(Time now);
    void end_transfer(Time now);
    void land(Cycle now);

    Requester& requester_;
    Handlers handlers_;
    Capacity* engine_ = nullptr;
    Counts counts_ = Counts::bytes;
    Ring<Shape> waiting_;
    Time waiting_since_;
    Time stalled_;

    // The transfer under way, or the last. Packets are mostly alike, and then its claims serve again.
    bool busy_ = false;
    std::vector<Shape> shapes_;
    std::vector<Claim> claims_;
    Time booked_until_;
    double bytes_unbooked_ = 0;
    Time latency_;
    double bytes_ = 0;
    double per_byte_ = 0;
    double bytes_left_ = 0;
    double rate_ = 0;            // in bytes per picosecond
    Capacity* limit_ = nullptr;  // which sets that rate
    Time ends_;

    Ring<Time> landings_;
    Time last_landing_;
    Timer timer_{this, picosecond_clock, calls<&Channel::land>};
};

/// A channel that also moves the bytes, between the bus and a memory of its device.
class Copier : Pinned {
public:
    Copier(Scope* scope, Requester& requester, SparseMemory& own, Channel::Handlers handlers);

    /// Returns the transfer's number, from 1 on.
    std::int64_t start(Time now, const Request& request, std::uint64_t own_address);
    std::int64_t landed() const { return landed_; }
    Channel& channel() { return channel_; }

private:
    void land(Time now);

    Requester& requester_;
    SparseMemory& own_;
    std::function<void(Time)> after_landing_;
    Ring<std::pair<Request, std::uint64_t>> under_way_;
    std::int64_t landed_ = 0;
    Channel channel_;
};

/// Posts small writes, such as doorbells and flags. They land in order.
class Poster : Pinned {
public:
    static constexpr std::size_t largest = 64;

    Poster(Scope* scope, Requester& requester);

    void post(Time now, std::uint64_t address, std::span<const std::uint8_t> data);

    /// Posts 8 bytes, the lowest first.
    void post_word(Time now, std::uint64_t address, std::uint64_t value);

private:
    struct Write {
        std::uint64_t address;
        std::size_t size;
        std::array<std::uint8_t, largest> bytes;
    };

    void land(Time now);

    Requester& requester_;
    Ring<Write> writes_;
    Channel channel_;
};

}  // namespace twinbed::pcie
