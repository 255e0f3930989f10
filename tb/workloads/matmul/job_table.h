#pragma once

#include <list>

#include "models/ethernet/udp.h"
#include "models/gpu/gpu.h"
#include "tb/workloads/matmul/phases.h"
#include "tb/workloads/matmul/protocol.h"

namespace twinbed::matmul {

/// What the repaired kernel's blocks keep together, in the GPU's memory: for each job, which chunks have come.
///
/// Requests have no job id. So a chunk goes to the oldest job of its sender and size that lacks it, unless it repeats
/// byte for byte one of a job whose reply had not begun when it came.
class JobTable {
public:
    struct Job {
        ethernet::Datagram request;  ///< the first, without its payload
        std::int64_t chunks;         ///< of each matrix
        std::array<gpu::Buffer, 3> matrices;
        std::array<std::vector<bool>, 2> arrived;
        std::array<std::int64_t, 2> floats{};
        std::int64_t missing = 2 * chunks;
        Marks marks{};
        Time last_progress{};
        Time answered = Time::never();
    };

    enum class Outcome { stored, duplicate, no_room };

    JobTable(gpu::Gpu& gpu, const Format& format) : gpu_(gpu), format_(format) {}

    /// The request has passed its checks. `arrived` is the NIC's timestamp.
    Outcome store(Time now, Time arrived, const ethernet::Datagram& request);

    /// Marks the jobs that have become whole, at the end of a batch. Returns how many have been so far.
    std::int64_t announce(Time collected, Time now);

    /// The next job to serve. There must be one.
    Job& take_announced();

    /// The job with chunks missing that has had none for longest, or null.
    Job* most_silent();

    /// Notes that the job's reply begins, and forgets the one answered before it.
    void answer(Time now, Job& job);
    void remove(const Job& job);

private:
    bool repeats(const Job& job, const Header& header, std::span<const std::uint8_t> data);
    Job* open(const ethernet::Datagram& request, std::int64_t chunks);

    gpu::Gpu& gpu_;
    Format format_;
    std::list<Job> jobs_;  // the oldest first
    std::deque<Job*> whole_;
    std::int64_t announced_ = 0;
    std::int64_t taken_ = 0;
    std::vector<std::uint8_t> stored_;
};

}  // namespace twinbed::matmul
