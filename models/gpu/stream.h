#pragma once

#include <deque>

#include "models/core/simulation.h"
#include "models/core/track.h"
#include "models/gpu/copy_engines.h"
#include "models/gpu/multiprocessors.h"

namespace twinbed::gpu {

/// What the runtime and the GPU's front end add to the work of a stream.
struct Latencies : Scope {
    explicit Latencies(Scope* gpu) : Scope(gpu) {}

    Param<Time> call{this,           "call_time", 1_us, "CPU time of a call that queues work", between(0_ns, 1_s),
                     Origin::assumed};
    Param<Time> launch{this,
                       "launch_latency",
                       5760_ns,
                       "From the return of a launch to the kernel's start",
                       between(0_ns, 1_s),
                       Origin::fitted};
    Param<Time> interval{this,
                         "launch_interval",
                         2560_ns,
                         "From the end of a stream's work to the start of the kernel behind it",
                         between(0_ns, 1_s),
                         Origin::fitted};
    Param<Time> sync{this,
                     "sync_latency",
                     2500_ns,
                     "From the end of the work until a thread that waits for it goes on",
                     between(0_ns, 1_s),
                     Origin::assumed};
};

/// Runs copies and kernels in order.
class Stream final : public Block {
public:
    Stream(const std::string& name, Latencies& latencies, CopyEngines& engines, Multiprocessors& sms);

    /// Each returns how many operations the stream has been given. A kernel must live until it has ended.
    /// `done` is for programs that run on the agenda.
    std::int64_t copy(Time now, const Copy& copy, std::function<void(Time)> done = {});
    std::int64_t launch(Time now, const std::string& label, Work& work);
    std::int64_t launch(Time now, const std::string& label, PersistentKernel& kernel);

    std::int64_t given() const { return completed_ + std::ssize(queue_); }
    std::int64_t completed() const { return completed_; }

    /// When an operation was complete. For one long ago, it may tell a later time.
    Time end_of(std::int64_t operation) const {
        return ends_[std::max<std::int64_t>(operation - completed_ + std::ssize(ends_) - 1, 0)];
    }

    /// The operation that it is at. There must be one.
    const std::string& present() const { return queue_.front().label; }

    const std::string name;

    /// Raised when an operation is complete.
    Wake progressed;

private:
    struct Operation {
        std::string label;
        Time given;
        Time ready;
        Time gap;  // after the one before
        std::function<void(Time)> start;
        std::function<void(Time)> done{};
    };

    template <class Launched>
    std::int64_t add_launch(Time now, const std::string& label, Launched& kernel);
    std::int64_t add(Time now, Operation operation);
    void plan(Time now);
    void start(Cycle now);
    void complete(Time left, Time now);

    const Latencies& latencies_;
    CopyEngines& engines_;
    Multiprocessors& sms_;
    Track track_;
    Resource overheads_;
    std::deque<Operation> queue_;
    std::int64_t completed_ = 0;
    Time last_left_;                 // when the latest operation made way; a copy does so before its data has landed
    std::deque<Time> ends_{Time{}};  // of the latest operations
    Timer timer_{this, picosecond_clock, calls<&Stream::start>};
};

}  // namespace twinbed::gpu
