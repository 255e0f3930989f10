#pragma once

#include "models/gpu/gpu.h"
#include "tb/workloads/fio/job.h"
#include "tb/workloads/nvme/direct_io.h"

namespace twinbed::fio {

/// An I/O of a job, with its buffer.
struct Operation {
    Io io;
    nvme::Call call;
    nvme::Request request;
    nvme::Outcome outcome;
    bool is_over = false;  ///< it failed or found nothing to do, before it came to the drive
    Time began;
    Time during;              ///< CPU time that it takes while the drive is at work
    Time after;               ///< and after that
    bool interrupts = false;  ///< whether a thread that waits for it sleeps, and has to be woken
    std::function<void(Time)> done;
};

/// The way that a job's operations take to their drives. All of it runs on the agenda.
class Path : Pinned {
public:
    virtual ~Path() = default;

    /// Returns the CPU time until it can start, apart from the system call.
    virtual Time prepare(Operation& operation) = 0;

    /// Its `done` runs once it has its outcome, which may be at once.
    virtual void start(Time now, Operation& operation) = 0;
};

/// O_DIRECT, to the host's memory or to a GPU's.
class DirectPath : public Path {
public:
    /// Only before the run.
    DirectPath(const Job& job, const std::vector<nvme::File*>& files);

    Time prepare(Operation& operation) override;
    void start(Time now, Operation& operation) override;

private:
    /// The request is done, and the operation has its outcome.
    virtual void finish(Time now, Operation& operation) { operation.done(now); }

    bool in_user_space_;
    std::vector<nvme::QueuePair*> queues_;  // for each file
};

/// O_DIRECT to the host's memory, with a blocking copy to the GPU after a read, or from it before a write.
class BouncePath final : public DirectPath {
public:
    BouncePath(const Job& job, const std::vector<nvme::File*>& files, gpu::Gpu& gpu, const std::string& stream_name);

    void start(Time now, Operation& operation) override;

private:
    void finish(Time now, Operation& operation) override;
    void copy(Time now, Operation& operation, gpu::Copy::Direction direction, std::function<void(Time)> then);
    void later(Time time, std::function<void(Time)> then);

    gpu::Gpu& gpu_;
    gpu::Stream& stream_;
    gpu::Buffer buffer_;
    std::function<void(Time)> next_;  // a job with this path has one operation at a time
    Calendar<int> calendar_{&gpu_, [this](Time now, int /*unused*/) { std::exchange(next_, nullptr)(now); }};
};

}  // namespace twinbed::fio
