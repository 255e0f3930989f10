#pragma once

#include "models/core/simulation.h"
#include "models/nvme/ssd.h"
#include "tb/workloads/device.h"
#include "tb/workloads/nvme/queue_pair.h"
#include "tb/workloads/thread.h"

namespace twinbed::nvme {

/// A driver after that of Linux. A thread of its own starts the drive through its registers and admin queue, and resets
/// it when a command times out.
class Driver final : public Block {
public:
    /// Only before the run.
    Driver(Ssd& ssd, Device& registers, Host& host);

    /// A pair for one more thread, before the run. Threads share them once there is one for each core.
    QueuePair& assign_queue(bool polled);
    QueuePair& admin_queue() { return admin_; }

    /// Starts the drive at the first call, and waits for the outcome. If that is bad, all requests will fail.
    /// Returns false if the run is being ended.
    bool await_start(Thread& thread);

    /// Once it has started.
    const Geometry& geometry() const { return geometry_; }

private:
    QueuePair::Context context();
    void serve();
    void restart();
    bool enable();
    bool await_ready(bool ready);
    void set_vector(const QueuePair& pair);
    bool identify();
    bool create(QueuePair& pair, int entries);
    bool ask(const Command& command, std::int64_t size = 0);
    void check_timeouts(Cycle now);

    Ssd& ssd_;
    Device& registers_;
    Host& host_;
    host::Machine& machine_;
    Thread thread_;
    Finding timeout_{this, "command-timeout", "The driver reset the drive, because a command did not complete"};
    Finding removed_{this, "drive-removed", "The driver could not start the drive, and fails all its I/O"};
    Geometry geometry_;
    QueuePair admin_;
    std::deque<QueuePair> pairs_;
    std::array<std::size_t, 2> assigned_{};  // with interrupts, and polled
    std::uint64_t page_;
    Request asked_;
    bool answered_ = false;
    bool spawned_ = false;
    bool started_ = false;
    bool overdue_ = false;
    Wake wake_;
    Timer watchdog_{this, picosecond_clock, calls<&Driver::check_timeouts>};
};

}  // namespace twinbed::nvme
