#pragma once

#include "tb/workloads/nvme/direct_io.h"

namespace twinbed::nvme {

/// One thread's blocking calls on one drive.
class Caller : Pinned {
public:
    /// Only before the run.
    Caller(Thread& thread, Drive& drive, bool polls);

    /// Waits until the driver has started the drive. Returns false if the run is being ended.
    bool open() { return drive_.driver().await_start(thread_); }

    /// A pread(), pwrite() or the like. Its outcome means nothing if the run is being ended.
    Outcome call(const Call& call);

    /// Passes a command through to the drive, with `size` bytes of data at `address`.
    const Request& pass(const Command& command, bool admin, std::uint64_t address, std::int64_t size);

private:
    void run(QueuePair& queue, const File& file);

    Thread& thread_;
    Drive& drive_;
    QueuePair& queue_;
    Costs::Stack stack_;
    Time wake_latency_;
    Wake wake_{wake_latency_};
    Request request_;
    std::optional<Time> done_;
};

}  // namespace twinbed::nvme
