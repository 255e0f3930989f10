#pragma once

#include "tb/workloads/dma_memory.h"
#include "tb/workloads/nvme/caller.h"

namespace twinbed::pipeline {

/// The product's way from the GPU's memory straight onto an SSD, and from there into the host's memory.
class Store : Pinned {
public:
    /// Throws InputError.
    Store(Host& host, nvme::Drive& drive, gpu::Gpu& gpu, const std::string& name, std::int64_t size);

    const gpu::Buffer& product() const { return product_; }

    /// Returns false if the run is being ended.
    bool open() { return caller_.open(); }

    /// Both return a sentence on what went wrong, or nothing.
    std::string write() { return move(nvme::Request::Kind::write, in_bar_); }
    std::string read(std::span<float> values);

private:
    std::string move(nvme::Request::Kind kind, std::uint64_t address);

    nvme::Drive& drive_;
    Thread thread_;
    nvme::Caller caller_{thread_, drive_, false};
    gpu::Buffer product_;
    std::uint64_t in_bar_;
    std::uint64_t on_host_;
    nvme::File& file_;
};

}  // namespace twinbed::pipeline
