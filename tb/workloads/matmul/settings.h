#pragma once

#include "tb/workloads/matmul/protocol.h"
#include "tb/workloads/nic/receive_kernel.h"

namespace twinbed::matmul {

/// The server's parameters. Defaults marked as source are the original program's constants.
struct ServerSettings : Scope {
    explicit ServerSettings(Scope* step) : Scope(step) {}

    Param<std::string> version{this, "version", "repaired", "The program as published, or with D1 to D13 repaired",
                               one_of({"repaired", "original"})};
    Param<std::string> nic{this, "nic", "nic", "The NIC"};
    Param<std::string> gpu{this, "gpu", "gpu", "The GPU"};
    Param<int> queues{this, "queues", 1, "Queues, each with its rings and a GPU block", between(1, 4)};
    Param<std::string> send{this, "send", "gpu",
                            "What sends the reply; with none, the product is kept for a later step",
                            one_of({"gpu", "cpu", "none"})};
    Param<int> jobs{this, "jobs", 0, "Jobs for which the run waits after its last step", between(0, 1'000'000)};
    Param<int> port{this, "port", request_port, "The UDP port of requests", between(0, 65'535), Origin::source};
    Param<int> reply_to{this,
                        "reply_port",
                        reply_port,
                        "That of replies; 0 for the port of the job's first request",
                        between(0, 65'535),
                        Origin::source};
    FormatSettings format{this, "server"};
    // A full ring costs the repaired server time, and no packet. It does not idle beside a backlog, either.
    nic::KernelSettings kernel{this, is_original() ? 0 : 16'384};
    Param<int> ring{
        this, "ring", 65'536, "Slots of each receive ring", pcie::power_of_two(between(4, 1 << 20)), Origin::source};
    Param<std::string> when_empty{this,
                                  "when_empty",
                                  is_original() ? "drop" : "wait",
                                  "What the NIC does when that ring is full; for the original, drop",
                                  nic::when_empty_words(),
                                  Origin::assumed};
    Param<int> semaphores{this, "semaphores", 1024, "Semaphores of each queue", between(1, 1 << 20), Origin::source};
    Param<Time> record_time{this,           "record_time", 200_ns, "CPU time for each semaphore", between(1_ns, 10_s),
                            Origin::assumed};
    Param<int> send_ring{this,
                         "send_ring",
                         4096,
                         "Descriptors of each send ring on the GPU",
                         pcie::power_of_two(between(1024, 1 << 20)),
                         Origin::source};
    Param<Time> packet_time{this,
                            "packet_time",
                            400_ns,
                            "CPU time to build a reply packet, with its checksums",
                            between(1_ns, 1_s),
                            Origin::assumed};
    Param<Time> pacing{this,          "pacing", 1_ms, "The CPU's busy wait after each reply packet", between(0_ns, 1_s),
                       Origin::source};
    Param<Time> timeout{this, "timeout", 100_ms, "Repaired: the silence after which it gives a job up",
                        between(1_us, 3600_s)};
    Param<Time> handle_time{this,
                            "handle_time",
                            300_us,
                            "Original: making a cuBLAS handle for a job, once the library is warm",
                            between(0_ns, 10_s),
                            Origin::fitted};
    Param<Time> log_time{
        this, "log_time", 2_us, "Original: CPU time for a line of its log (D12)", between(0_ns, 1_s), Origin::assumed};
    Param<std::int64_t> stale_total{this, "stale_total", 0,
                                    "Original: what its uninitialised total_chunks holds at each launch (D7)",
                                    between(0.0, 4'294'967'295.0)};

    bool is_original() const { return *version == "original"; }
};

}  // namespace twinbed::matmul
