#pragma once

#include <list>
#include <map>

#include "models/ethernet/udp.h"
#include "models/gpu/gpu.h"
#include "tb/workloads/matmul/findings.h"
#include "tb/workloads/matmul/phases.h"
#include "tb/workloads/matmul/settings.h"

namespace twinbed::matmul {

/// What the repaired kernel's blocks keep together: for each job, which chunks have come. This takes them no time.
///
/// Requests have no job id. So they are filed in the order of the NIC's timestamps, and each sender and size has one
/// open job, which ends when it is whole or when one of its chunks comes again with other numbers. A chunk that repeats
/// one of the job before is an *echo*: a late duplicate, or the same data again. It counts until another takes its
/// place.
class JobTable {
public:
    struct Job {
        enum class State { open, closed, answered };

        ethernet::Datagram request;  ///< the first, without its payload
        std::int64_t chunks;         ///< of each matrix
        std::array<gpu::Buffer, 3> matrices;
        std::array<std::vector<bool>, 2> arrived{std::vector<bool>(chunks), std::vector<bool>(chunks)};
        std::array<std::vector<bool>, 2> echoes = arrived;
        std::array<std::int64_t, 2> last_floats{};  ///< in the last chunk
        std::int64_t missing = 2 * chunks;
        std::int64_t echo_count = 0;
        bool began_with_echo = false;
        State state = State::open;
        Marks marks{};
        Time last_progress{};
        Time longest_gap{};  ///< between two of its packets, or of the job before
        Time answered = Time::never();

        bool is_only_echoes() const { return echo_count + missing == 2 * chunks; }
    };

    JobTable(gpu::Gpu& gpu, const ServerSettings& settings, ServerFindings& findings)
        : gpu_(gpu), settings_(settings), findings_(findings) {}

    /// The request has passed its checks. `arrived` is the NIC's timestamp.
    void add(Time arrived, const ethernet::Datagram& request);

    /// At the end of a batch: files the requests from before `oldest_waiting`, the oldest that no block has copied yet.
    void file_batch(Time now, nic::ReceiveKernel::Call call, Time oldest_waiting);

    /// The timestamp of the oldest request that is not filed yet, or never.
    Time oldest_unfiled() const { return unfiled_.empty() ? Time::never() : unfiled_.begin()->first; }

    /// When the next open job has been silent for too long, and the closing of all that have.
    Time next_due() const;
    void close_silent(Time now);

    /// How many jobs have been closed, whole or not, and the next of them.
    std::int64_t closed() const { return closed_count_; }
    Job& take_closed();

    /// What the server takes N of a whole job's A or B to be.
    std::int64_t side_of(const Job& job, MatrixId matrix) const;

    /// Notes that the job's reply begins, and forgets the one answered before it.
    void answer(Time now, Job& job);
    void remove(const Job& job);

private:
    struct Request {
        ethernet::UdpAddress from;
        ethernet::UdpAddress to;
        Header header;
        std::vector<std::uint8_t> data;
    };

    void file(Time now, Time arrived, const Request& request);
    void store(Job& job, const Request& request, bool is_echo);
    void hear(Time now, Time arrived, Job& job) const;
    Job* find_open(ethernet::IpAddress sender, std::int64_t chunks);
    const Job* find_previous(ethernet::IpAddress sender, std::int64_t chunks) const;
    bool repeats(const Job& job, const Request& request);
    Job* open(Time now, const Request& request);
    void close(Job& job);
    Time due(const Job& job) const;

    gpu::Gpu& gpu_;
    const ServerSettings& settings_;
    ServerFindings& findings_;
    std::int64_t chunk_floats_ = *settings_.format.chunk;
    std::multimap<Time, Request> unfiled_;
    std::list<Job> jobs_;  // the oldest first
    std::deque<Job*> closed_;
    std::int64_t closed_count_ = 0;
    nic::ReceiveKernel::Call call_;  // of the latest batch
    std::vector<std::uint8_t> stored_;
};

}  // namespace twinbed::matmul
