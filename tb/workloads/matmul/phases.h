#pragma once

#include "tb/workloads/nic/receive_kernel.h"
#include "tb/workloads/workload.h"

namespace twinbed::matmul {

/// When a job passed each point of the server.
struct Marks {
    enum Point {
        first_request,
        last_request,
        listening,
        collected,
        copied,
        seen,
        stopped,
        set_up,
        multiplied,
        replied,
        count
    };

    std::array<Time, count> at{Time::never()};

    void note_request(Time arrived) {
        at[first_request] = std::min(at[first_request], arrived);
        at[last_request] = std::max(at[last_request], arrived);
    }

    void note_batch(nic::ReceiveKernel::Call call, Time copied_at) {
        at[listening] = call.began;
        at[collected] = call.ended;
        at[copied] = copied_at;
    }
};

/// The metrics that tell where the server's time went, as means over its jobs. The parts add up to the whole.
class Phases {
public:
    /// `name` is that of the whole.
    Phases(Scope* step, const std::string& name);

    void add(Marks marks);

    /// A job that was given up has no phases, but the loads are measured over it too.
    void add_unfinished(const Marks& marks) { working_.add(marks.at[Marks::first_request], marks.at[Marks::copied]); }

private:
    Metric whole_;
    std::deque<Metric> parts_;
    WorkingTime working_;
    std::array<Time, Marks::count - 1> totals_{};
    std::int64_t jobs_ = 0;
};

}  // namespace twinbed::matmul
