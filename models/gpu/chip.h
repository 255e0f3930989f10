#pragma once

#include "models/core/param.h"

namespace twinbed::gpu {

/// What decides how fast a GPU's kernels run. The defaults are those of an A100 PCIe with 40 GB.
struct Chip : Scope {
    explicit Chip(Scope* gpu) : Scope(gpu) {}

    Param<int> sms{this, "sms", 108, "Streaming multiprocessors", between(1, 4096), Origin::source};
    Param<int> lanes{this, "lanes", 64, "FP32 lanes of each", between(1, 4096), Origin::source};
    Param<Frequency> clock{this,          "clock", 1410_MHz, "Their sustained clock", between(1_MHz, 10'000_MHz),
                           Origin::source};
    Param<ByteRate> memory_bandwidth{this,
                                     "memory_bandwidth",
                                     1'555'000_MBps,
                                     "Peak rate of its memory, for kernels",
                                     between(1_MBps, 100'000'000_MBps),
                                     Origin::datasheet};
    Param<double> memory_efficiency{
        this, "memory_efficiency", 0.85, "The part of that which kernels reach", between(0.01, 1.0), Origin::assumed};
    Param<Cycles> l2_latency{
        this, "l2_latency", 205_cycles, "A dependent load from L2", between(1_cycles, 100'000_cycles), Origin::fitted};
    Param<double> sgemm_efficiency{this,
                                   "sgemm_efficiency",
                                   0.97,
                                   "The part of the peak FP32 rate that SGEMM reaches with its best tile",
                                   between(0.01, 1.0),
                                   Origin::fitted};
    Param<std::string> compute{this, "compute", "on",
                               "Whether kernels compute, and with cublas on the real GPU. The timing is the same",
                               one_of({"on", "off", "cublas"})};

    /// Of one SM, with a multiply-add in each lane and cycle.
    double flops_per_second() const { return 2.0 * *lanes * clock->value; }

    /// For a thread that needs each load before it can go on.
    Time time_for_loads(std::int64_t count) const {
        return Time::from_seconds(static_cast<double>(count * *l2_latency) / clock->value);
    }
};

}  // namespace twinbed::gpu
