#pragma once

// What is known of a real GPU. Everything is in seconds, bytes and hertz.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace twinbed::measure_gpu {

struct Link {
    int gen = 0;
    int lanes = 0;

    bool operator==(const Link&) const = default;
};

/// What the driver says, as opposed to what is timed.
struct Device {
    std::string name{};
    int major = 0;  // of the compute capability
    int minor = 0;
    int sms = 0;
    double clock = 0;
    std::int64_t memory = 0;
    double memory_clock = 0;
    int memory_bus_bits = 0;
    std::int64_t l2_size = 0;
    int copy_engines = 0;
    std::optional<std::int64_t> bar1{};
    std::optional<Link> link{};
};

/// The time of one copy of `size` bytes, or of one product of square matrices with `size` rows.
struct Timing {
    std::int64_t size = 0;
    double time = 0;
};

struct Measurements {
    std::vector<Timing> h2d{};  // each by rising size
    std::vector<Timing> d2h{};
    std::vector<Timing> sgemm{};
    double memory_rate = 0;  // read and written together
    double l2_cycles = 0;
    double call_time = 0;
    double launch_interval = 0;
    double launch_to_start = 0;  // both from the return of the launch call
    double launch_to_sync = 0;
};

}  // namespace twinbed::measure_gpu
