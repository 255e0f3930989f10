#pragma once

#include "tb/workloads/fio/job.h"
#include "tb/workloads/fio/latencies.h"

namespace twinbed::fio {

/// What one job has done after its ramp, or several.
struct Tally {
    struct Kind {
        std::int64_t bytes = 0;
        Latencies latencies;

        void add(const Kind& other);
    };

    struct Period {
        Time from;
        Time to;
    };

    void add(const Tally& other);

    /// The time in which any of the jobs was being measured.
    double seconds() const;

    /// Of reads, writes and trims together.
    Kind all() const;

    std::array<Kind, 4> kinds;  ///< as Io::Kind has them
    std::vector<Period> periods;
    std::int64_t errors = 0;
};

/// One job's part of console.txt, or one group's.
std::string report(const Job& first, const Tally& tally);

}  // namespace twinbed::fio
