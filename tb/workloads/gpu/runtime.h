#pragma once

#include "models/gpu/gpu.h"
#include "models/host/machine.h"
#include "tb/workloads/thread.h"

namespace twinbed::gpu {

/// One thread's calls of the GPU's runtime, on one stream. They take the CPU time that CUDA's do.
class Runtime : Pinned {
public:
    /// Only before the run. Without a name, the stream is the thread's own.
    Runtime(Thread& thread, Gpu& gpu, const std::string& stream_name = "");

    /// With pinned memory it returns at once. Pageable memory goes through the runtime's own pinned buffers, a piece at
    /// a time, and the thread does that copying.
    void copy(Copy::Direction direction, std::uint64_t device_address, std::uint64_t host_address, std::int64_t size);

    template <class Launched>
    void launch(const std::string& label, Launched& kernel) {
        thread_.work("launch", *gpu_.latencies().call);
        if (!thread_.stopping()) latest_ = stream_.launch(Simulation::now(), label, kernel);
    }

    /// Waits for all that this has queued. Returns false if the run is being ended.
    bool synchronize() { return wait_for(latest_); }

    /// When the work that it last waited for ended, as an event in the stream would tell.
    Time last_end() const { return last_end_; }

private:
    static constexpr std::int64_t piece_size = 1_MiB;

    std::int64_t queue(const Copy& copy);
    bool wait_for(std::int64_t operation);
    void upload_pageable(const Copy& whole);
    void download_pageable(const Copy& whole);
    void copy_on_host(std::uint64_t to, std::uint64_t from, std::int64_t size);

    Thread& thread_;
    Gpu& gpu_;
    Stream& stream_;
    std::uint64_t staging_;
    std::int64_t latest_ = 0;
    Time last_end_;
};

}  // namespace twinbed::gpu
