#pragma once

#include "tb/workloads/nic/receive_kernel.h"

namespace twinbed::nic {

/// A thread that polls a receive ring, as DPDK's do. It takes a burst, works on a core for each frame of it, and gives
/// the buffers back. It runs on the agenda, because a host program would cost a context switch for every burst.
class Poller final : public Block {
public:
    Poller(host::Machine& machine, ReceiveRing& ring, int queue, Time cost, ReceiveKernel::Application& application);

    bool has_work() const { return !burst_.empty() || ring_.completions().has(); }

private:
    void step(Cycle cycle);

    host::Machine& machine_;
    ReceiveRing& ring_;
    int queue_;
    Time cost_;
    ReceiveKernel::Application& application_;
    Track track_;
    std::vector<Completion> burst_;
    Timer timer_{this, picosecond_clock, calls<&Poller::step>};
};

}  // namespace twinbed::nic
