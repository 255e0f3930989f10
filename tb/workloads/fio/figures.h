#pragma once

#include "tb/workloads/fio/report.h"
#include "tb/workloads/workload.h"

namespace twinbed::fio {

/// The metrics of some I/Os: all of a run, those of one direction, or those of one job.
class Figures : Pinned {
public:
    Figures(Scope* step, const std::string& prefix, const std::string& of)
        : iops_(step, prefix + "iops", Unit::rate, "I/Os a second, " + of),
          bandwidth_(step, prefix + "bandwidth", Unit::byte_rate, "Their bytes a second"),
          mean_(step, prefix + "latency.mean", Unit::time,
                "From before an I/O's submission until its thread has seen it complete"),
          median_(step, prefix + "latency.p50", Unit::time, "Its median"),
          tail_(step, prefix + "latency.p99", Unit::time, "Its 99th percentile") {}

    void set(const Tally::Kind& ios, double seconds) {
        if (ios.latencies.count() == 0 || seconds == 0) return;
        iops_.set(static_cast<double>(ios.latencies.count()) / seconds);
        bandwidth_.set(static_cast<double>(ios.bytes) / seconds);
        mean_.set(ios.latencies.mean());
        median_.set(ios.latencies.percentile(50));
        tail_.set(ios.latencies.percentile(99));
    }

private:
    Metric iops_;
    Metric bandwidth_;
    Metric mean_;
    Metric median_;
    Metric tail_;
};

}  // namespace twinbed::fio
