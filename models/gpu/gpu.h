#pragma once

#include "models/gpu/stream.h"
#include "models/pcie/endpoint.h"

namespace twinbed::gpu {

/// A GPU: memory, BAR1, copy engines, SMs and streams.
/// Not modelled: caches, tensor cores, managed memory, NVLink, and the share of the memory's rate that DMA takes.
class Gpu final : public Model {
public:
    static constexpr std::int64_t page_size = 64_KiB;

    explicit Gpu(const sc_core::sc_module_name& name);

    /// Returns zeroed memory, or nothing if it is full.
    std::optional<Buffer> try_allocate(std::int64_t size);

    /// Both throw InputError if there is no room. `what` names the buffer for that.
    Buffer allocate(std::int64_t size, const std::string& what);

    /// Lets the CPU and other devices reach a buffer through BAR1, at the bus address that this returns each time.
    std::uint64_t map(const Buffer& buffer, const std::string& what);

    /// Only for buffers that are not mapped.
    void free(const Buffer& buffer);

    /// The stream of this name. It is made at the first call, which has to come before the run.
    Stream& stream(const std::string& name);

    Memory& memory() { return memory_; }
    const Chip& chip() const { return chip_; }
    const Latencies& latencies() const { return latencies_; }
    pcie::Endpoint& endpoint() { return endpoint_; }

    /// For what kernels write across PCIe.
    pcie::Poster& poster() { return poster_; }

private:
    void wired() override;
    std::string waiting_for() const override { return sms_.waiting_for(); }

    Chip chip_{this};
    Param<Bytes> size_{this, "memory", 40_GiB, "Size of its memory", between(1_MiB, 16'384_GiB), Origin::source};
    Param<Bytes> bar1_size_{this,
                            "bar1",
                            64_GiB,
                            "How much of it the CPU and other devices can be given",
                            between(1_MiB, 16'384_GiB),
                            Origin::assumed};
    Param<Time> bar1_latency_{
        this,          "bar1_latency", 1230_ns, "How long it takes to answer a read of BAR1", between(0_ns, 1_ms),
        Origin::fitted};
    Latencies latencies_{this};
    pcie::Endpoint endpoint_{this, {.ability = {4, 16}}};

    Memory memory_;
    Allocator allocator_{0, *size_, page_size};
    Allocator bar1_{0, *bar1_size_, page_size};
    std::uint64_t bar1_address_ = 0;
    std::map<std::uint64_t, std::uint64_t> mapped_;  // from the address of a buffer to that on the bus
    pcie::Poster poster_{this, endpoint_.requester()};
    CopyEngines engines_{this, endpoint_.requester(), memory_};
    Multiprocessors sms_{&chip_};
    std::deque<Stream> streams_;
};

}  // namespace twinbed::gpu
