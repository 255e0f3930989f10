#pragma once

#include "models/host/machine.h"
#include "tb/workloads/nvme/request.h"

namespace twinbed::nvme {

/// The driver's side of a submission queue and its completion queue. It takes no CPU time; its users count that.
class QueuePair : Pinned {
public:
    /// What the pairs of one drive share.
    struct Context {
        host::Machine& machine;
        std::uint64_t bar;
        const Geometry& geometry;
        std::function<void(Time)> commands_sent;
    };

    QueuePair(Context context, int id, int most_entries, bool polled);

    int id() const { return id_; }
    std::uint64_t submissions() const { return submissions_; }
    std::uint64_t completions() const { return completions_; }

    /// Empty if it is polled.
    const std::optional<host::Interrupts::Message>& interrupt() const { return interrupt_; }

    /// The request's `done` may run before this returns. What finds the queue full or closed waits.
    void submit(Time now, Request& request);

    /// Stops sending, for a reset of the drive. Commands that have been tried often enough are given up.
    void close(Time now);

    /// The drive has the queues, and they are empty. What was under way is sent again.
    void open(Time now, int entries);

    /// Gives up all requests, also those to come.
    void abandon(Time now);

    /// When the oldest command that is under way was sent, or never.
    Time oldest() const;

private:
    enum class State { closed, open, abandoned };

    /// One for each command id.
    struct Slot {
        Request* request = nullptr;
        Command command;
        Time sent;
        int tries = 0;
    };

    void send_waiting(Time now);
    Command next_command(Request& request, std::uint16_t id);
    void point_to(Command& command, std::uint64_t address, std::int64_t size);
    std::uint64_t page_of(std::uint16_t id) const { return pages_ + id * smallest_page; }
    void push(Time now, Slot& slot);
    void ring(Time now, std::uint32_t doorbell, std::uint32_t value) const;
    void reap(Time now);
    void end_command(Time now, std::uint16_t id);
    void give_up(Time now, Slot& slot);

    Context context_;
    Memory& memory_;
    int id_;
    std::vector<Slot> slots_;
    std::uint64_t submissions_;
    std::uint64_t completions_;
    std::uint64_t pages_;  // one for each slot, for its PRP list or its range
    std::optional<host::Interrupts::Message> interrupt_;

    State state_ = State::closed;
    int entries_ = 0;
    int tail_ = 0;
    int head_ = 0;
    bool phase_ = true;
    std::vector<std::uint16_t> free_ids_;
    Ring<Request*> waiting_;
    std::vector<std::uint64_t> list_;
};

}  // namespace twinbed::nvme
