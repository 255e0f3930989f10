#pragma once

#include "models/gpu/semaphores.h"
#include "tb/workloads/matmul/findings.h"
#include "tb/workloads/matmul/protocol.h"

namespace twinbed::matmul {

/// What the original's CPU thread knows of one queue.
struct QueueCount {
    std::int64_t semaphore = 0;  ///< the next that it reads
    std::int64_t packets = 0;
    std::int64_t expected = 0;
    std::int64_t floats_of_a = 0;
};

/// Watches the original's receive path with the knowledge that the program lacks, and names each defect as it strikes.
class Diagnosis {
public:
    Diagnosis(ServerFindings& findings, const Format& format, const std::vector<QueueCount>& counts)
        : findings_(findings), format_(format), counts_(counts), seen_(counts.size()) {}

    /// `was_stored` is false if the packet's copy would have reached outside the matrices or the packet.
    void see_packet(Time now, int queue, std::span<const std::uint8_t> payload, std::int64_t block_total,
                    bool was_stored);
    void see_publication(Time now, int queue, std::int64_t number, const gpu::Semaphores& semaphores);

    /// After the CPU has added a record to its counts.
    void see_count(Time now, int queue);

    /// Returns false if N is one for which the multiply would reach outside the matrices, or beyond all that has come.
    bool see_job(Time now, int queue, std::int64_t n);
    void see_restart(Time now, bool packets_wait);

    /// When the run ends with nothing left for the server to read.
    void see_end(Time now);

    /// Sentences on each queue's count, for the report of a stall. The last has no full stop.
    std::string describe_queues() const;

private:
    /// What has really come on a queue since its last job.
    struct Seen {
        std::array<std::vector<bool>, 2> arrived;
        std::int64_t distinct = 0;
        std::int64_t floats = 0;
        std::int64_t published = 0;  ///< since the run began
        std::string missing_before;  ///< when a chunk first came again
    };

    void see_fault(Time now, std::span<const std::uint8_t> payload, const char* fault, bool was_stored);
    void see_chunk(Time now, Seen& seen, const Header& header);
    void report_split(Time now);
    void report_loss(Time now, int queue, const std::string& missing, const char* effect);
    bool has_other_cause() const;

    ServerFindings& findings_;
    Format format_;
    const std::vector<QueueCount>& counts_;
    std::vector<Seen> seen_;
    bool in_job_ = false;
};

}  // namespace twinbed::matmul
