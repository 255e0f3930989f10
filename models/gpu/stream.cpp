#include "models/gpu/stream.h"

namespace twinbed::gpu {

Stream::Stream(const std::string& name, Latencies& latencies, CopyEngines& engines, Multiprocessors& sms)
    : Block(&latencies),
      name(name),
      progressed(std::max(*latencies.sync, 10_ns)),
      latencies_(latencies),
      engines_(engines),
      sms_(sms),
      track_(this, "stream." + name, "What the stream is running"),
      overheads_(this, "overheads." + name, "The fixed costs before each operation of a stream") {
    shares_state();
}

std::int64_t Stream::copy(Time now, const Copy& copy, std::function<void(Time)> done) {
    const Time overhead = engines_.overhead(copy.direction);
    const char* label = copy.direction == Copy::Direction::to_device ? "copy to GPU" : "copy from GPU";
    return add(now, {label, now, now + overhead, overhead,
                     [this, copy](Time start) {
                         engines_.start(start, copy, [this](Time sent, Time landed) { complete(sent, landed); });
                     },
                     std::move(done)});
}

template <class Launched>
std::int64_t Stream::add_launch(Time now, const std::string& label, Launched& kernel) {
    return add(now, {label, now, now + *latencies_.launch, *latencies_.interval, [this, label, &kernel](Time start) {
                         sms_.launch(start, label, kernel, [this](Time end) { complete(end, end); });
                     }});
}

std::int64_t Stream::launch(Time now, const std::string& label, Work& work) { return add_launch(now, label, work); }

std::int64_t Stream::launch(Time now, const std::string& label, PersistentKernel& kernel) {
    return add_launch(now, label, kernel);
}

std::int64_t Stream::add(Time now, Operation operation) {
    queue_.push_back(std::move(operation));
    if (queue_.size() == 1) plan(now);
    return given();
}

void Stream::plan(Time now) { timer_.set(std::max({now, queue_.front().ready, last_left_ + queue_.front().gap}).ps); }

void Stream::start(Cycle now) {
    overheads_.use(std::max(queue_.front().given, ends_.back()), Time{now}, true);
    track_.begin(Time{now}, queue_.front().label);
    queue_.front().start(Time{now});
}

void Stream::complete(Time left, Time now) {
    track_.end(now);
    const std::function<void(Time)> done = std::move(queue_.front().done);
    queue_.pop_front();
    ++completed_;
    last_left_ = left;
    constexpr std::size_t most_kept = 1024;
    ends_.push_back(now);
    if (ends_.size() > most_kept) ends_.pop_front();
    progressed.raise(now);
    if (!queue_.empty()) plan(now);
    if (done) done(now);
}

}  // namespace twinbed::gpu
