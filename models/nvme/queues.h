#pragma once

#include <deque>

#include "models/core/calendar.h"
#include "models/nvme/job.h"
#include "models/nvme/traits.h"
#include "models/nvme/vectors.h"
#include "models/pcie/channel.h"

namespace twinbed::nvme {

/// The controller's side of the queues. It fetches commands from them in round robin, and posts completions and
/// interrupts. Not modelled: weighted arbitration, queues that are not contiguous.
class Queues final : public Scope {
public:
    struct Handlers {
        std::function<void(Time, Job&)> execute;
        std::function<void(Time, const std::string&)> fatal;       ///< gets the cause
        std::function<bool(Time, bool known_queue)> bad_doorbell;  ///< returns whether the driver is to blame
    };

    /// A ring in the host's memory. One of n entries holds n - 1.
    struct HostRing {
        std::uint64_t base = 0;
        int size = 0;  ///< 0 while it does not exist
        int head = 0;
        int tail = 0;

        int after(int place) const { return place + 1 == size ? 0 : place + 1; }
        int from_head_to(int place) const { return place < head ? place + size - head : place - head; }
    };

    struct Submission : HostRing {
        int completion_queue = 0;
        int next = 0;  ///< to fetch; the head follows when that has arrived
        int jobs = 0;
        bool has_turn = false;
        std::vector<bool> ids_in_use{};
        Job* deletion = nullptr;  ///< which waits for the jobs
    };

    struct Completions : HostRing {
        int vector = -1;  ///< without interrupts
        bool phase = true;
        int unannounced = 0;
        Time announce_by{};
        Ring<Job*> waiting{};  ///< for room
    };

    struct Coalescing {
        int entries = 1;
        Time time{};
    };

    struct Error {
        std::int64_t count = 0;
        Completion last;
    };

    Queues(Scope* ssd, const Traits& traits, pcie::Requester& bus, RegisterBank& bank, Handlers handlers);

    /// Drops all queues. The jobs under way run out without moving data or completing.
    void reset(Time now);
    bool is_current(const Job& job) const { return job.epoch == epoch_; }

    /// Null unless the queue exists.
    Submission* submission(std::size_t id) { return id < sqs_.size() && sqs_[id].size > 0 ? &sqs_[id] : nullptr; }
    Completions* completions(std::size_t id) { return id < cqs_.size() && cqs_[id].size > 0 ? &cqs_[id] : nullptr; }
    bool is_used(int completion_queue) const;
    bool has_io_queues() const;
    int vector_count() const { return vectors_.count(); }

    void add_submission(int id, std::uint64_t base, int size, int completion_queue);
    void add_completions(int id, std::uint64_t base, int size, int vector);

    /// Completes `deletion` once the queue's jobs have completed. What has not been fetched is dropped.
    void delete_submission(Time now, int id, Job& deletion);

    void complete(Time now, Job& job, std::uint32_t result = 0) { finish(now, job, Status::success, result); }

    /// Completes a command with an error. `why` goes into the finding, and names the remedy.
    void refuse(Time now, Job& job, Status status, const char* why);

    /// The same without a finding.
    void fail(Time now, Job& job, Status status);

    const Error& errors() const { return errors_; }
    std::string waiting_for() const;

    Coalescing coalescing;

private:
    /// A completion, an interrupt, or both, on the way to the host.
    struct Post {
        std::int64_t epoch;
        std::optional<std::uint64_t> address;
        Completion entry;
        std::optional<Vectors::Message> message;
    };

    void write_tail(Time now, std::size_t id, std::uint64_t tail);
    void write_head(Time now, std::size_t id, std::uint64_t head);
    void refuse_doorbell(Time now, const char* kind, std::size_t id, std::uint64_t value, const HostRing* ring);
    void take_turn(int id);
    void fetch(Time now);
    void fetch_from(Time now, int id);
    void land_command(Time now);
    void finish(Time now, Job& job, Status status, std::uint32_t result);
    void post_waiting(Time now, int id);
    std::optional<Vectors::Message> announce(Time now, int id);
    void end_coalescing(Time now, int id);
    void interrupt(Time now, int vector);
    void send(Time now, const Post& post);
    void land_post(Time now);
    void release(Time now, Job& job);
    void end_deletion(Time now, Submission& queue);

    pcie::Requester& bus_;
    Handlers handlers_;
    Param<int> slots_{this, "slots", 256, "I/O commands that it works on at once", between(1, 65'536), Origin::assumed};
    Counter commands_{this, "commands", "Commands fetched"};
    Counter failures_{this, "errors", "Commands that completed with an error"};
    Counter interrupts_{this, "interrupts", "MSI-X messages sent"};
    Probe in_progress_{this, "commands", 16, "Commands that it works on"};
    Finding bad_command_{this, "bad-command", "A command was refused with an NVMe status"};
    Finding bad_doorbell_{this, "bad-doorbell", "A doorbell had no queue, or a value that its queue cannot have"};

    std::vector<Submission> sqs_;
    std::vector<Completions> cqs_;
    Register tails_;
    Register heads_;
    Vectors vectors_;
    std::int64_t epoch_ = 0;
    Error errors_;

    std::deque<Job> jobs_;
    std::vector<Job*> spare_;
    int io_jobs_ = 0;
    Ring<int> turns_;  // of the I/O queues that hold commands
    Ring<Job*> fetching_;
    Ring<Post> posts_;
    pcie::Channel fetcher_{this, bus_, {[this](Time now) { land_command(now); }}};
    pcie::Channel poster_{this, bus_, {[this](Time now) { land_post(now); }}};
    Calendar<int> announcements_{this, [this](Time now, int id) { end_coalescing(now, id); }};
};

}  // namespace twinbed::nvme
