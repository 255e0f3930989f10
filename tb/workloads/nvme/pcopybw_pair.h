#pragma once

#include "tb/workloads/gpu/runtime.h"
#include "tb/workloads/nvme/caller.h"
#include "tb/workloads/nvme/pcopybw_options.h"

namespace twinbed::nvme {

/// One of pcopybw's threads, with its GPU and its drive.
class PcopybwPair : Pinned {
public:
    /// One of the four ways to copy.
    struct Way {
        bool reads;
        bool direct;
    };

    struct Failure {
        Call call;
        Outcome outcome;
    };

    /// How the data differs from what it should be.
    struct Differences {
        std::int64_t words = 0;
        std::string first_lines;  ///< as the original prints them
    };

    /// Throws InputError.
    PcopybwPair(Host& host, gpu::Gpu& gpu, Drive& drive, const PcopybwOptions::Values& options);

    /// Returns false if the run is being ended.
    bool open();

    /// Overwrites all that the copies are to fill, so that no earlier phase can make the check pass.
    void spoil(Way way);

    /// Copies again and again, until it is done or a call fails.
    std::optional<Failure> copy(Way way, Time setup);

    /// Takes the time of reading the GPU's buffer word by word through its BAR.
    void read_through_bar();
    Differences compare(Way way) const;

    /// What the original prints as it maps its buffer.
    std::string describe_mapping() const;

    Drive& drive() const { return drive_; }

private:
    static constexpr std::int64_t piece = 256_KiB;  // of the data, as it is made and checked

    void copy_with_gpu(gpu::Copy::Direction direction);

    /// Visits the pattern a piece at a time, with the place of each.
    void for_pattern(const std::function<void(std::int64_t, std::span<std::uint32_t>)>& visit) const;

    const PcopybwOptions::Values& options_;
    gpu::Gpu& gpu_;
    Drive& drive_;
    Thread thread_;
    gpu::Runtime runtime_{thread_, gpu_};
    Caller caller_{thread_, drive_, false};
    gpu::Buffer buffer_;
    std::uint64_t bar_address_;
    std::uint64_t bounce_;
    File& source_;
    File& result_;
};

}  // namespace twinbed::nvme
