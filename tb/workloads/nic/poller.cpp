#include "tb/workloads/nic/poller.h"

namespace twinbed::nic {

Poller::Poller(host::Machine& machine, ReceiveRing& ring, int queue, Time cost, ReceiveKernel::Application& application)
    : Block(&machine),
      machine_(machine),
      ring_(ring),
      queue_(queue),
      cost_(cost),
      application_(application),
      track_(this, "thread." + ring.label(), "The thread that polls a receive queue") {
    shares_state();
    ring.completions().watch([this](Time now) {
        if (timer_.expiry() == no_cycle) timer_.set((now + machine_.poll_latency()).ps);
    });
}

void Poller::step(Cycle cycle) {
    constexpr std::int64_t burst_size = 32;
    const Time now{cycle};
    for (const Completion& completion : burst_) application_.take(now, queue_, completion);
    ring_.release(now, burst_);
    burst_.clear();
    ring_.take(burst_, burst_size);
    if (burst_.empty()) return;
    const host::Machine::Turn slot = machine_.run(now, cost_ * std::ssize(burst_));
    ring_.queue().consumer = slot.core;
    track_.span(slot.start, slot.end, "burst");
    timer_.set(slot.end.ps);
}

}  // namespace twinbed::nic
