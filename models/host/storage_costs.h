#pragma once

#include "models/core/param.h"

namespace twinbed::host {

/// What Linux adds to the I/O of a drive. The first four are from XRP (OSDI 2022), for Linux 5.8 on an i5-8500.
struct StorageCosts : Scope {
    explicit StorageCosts(Scope* host) : Scope(host) {}

    Param<Time> call{this,          "syscall_time", 550_ns, "CPU time of a system call for I/O", between(0_ns, 1_s),
                     Origin::source};
    Param<Time> filesystem{
        this,          "filesystem_time", 2006_ns, "CPU time that a file system adds to a request", between(0_ns, 1_s),
        Origin::source};
    Param<Time> block_layer{
        this, "block_time", 379_ns, "CPU time of the block layer for each command", between(0_ns, 1_s), Origin::source};
    Param<Time> driver{this,
                       "driver_time",
                       113_ns,
                       "CPU time of the NVMe driver to send a command, or to poll its completion",
                       between(1_ns, 1_s),
                       Origin::source};
    Param<Time> interrupt{
        this,           "interrupt_time", 500_ns, "CPU time of a command's completion by interrupt", between(0_ns, 1_s),
        Origin::assumed};
    Param<Time> wake{this,
                     "wake_latency",
                     1500_ns,
                     "From an interrupt until the thread that slept runs again",
                     between(10_ns, 1_s),
                     Origin::assumed};
    Param<Time> cached_page{this,
                            "page_cache_time",
                            500_ns,
                            "CPU time to put a page into the page cache, without the copy",
                            between(0_ns, 1_s),
                            Origin::assumed};
    Param<Time> timeout{this,
                        "io_timeout",
                        30_s,
                        "How long the NVMe driver waits for a command, before it resets the drive",
                        between(1_ms, 86'400_s),
                        Origin::assumed};
};

}  // namespace twinbed::host
