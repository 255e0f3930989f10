#pragma once

#include "models/host/interrupts.h"
#include "models/host/storage_costs.h"
#include "models/pcie/channel.h"

namespace twinbed::host {

/// A computer: cores, memory and a root complex. Programs are not executed; they say how long their work takes.
/// Not modelled: caches, preemption, and the core that a thread holds while it only polls.
class Machine final : public Model {
public:
    enum class Pages { pinned, pageable };

    explicit Machine(const sc_core::sc_module_name& name);

    /// The machine at the top of a node's tree.
    static Machine& above(pcie::Node& node) { return dynamic_cast<Machine&>(node.root().host()); }

    /// Returns zeroed memory. Devices reach only pinned pages, at the same address. Throws InputError if it is full.
    std::uint64_t allocate(std::int64_t size, Pages pages);
    void free(std::uint64_t address);
    bool is_pinned(std::uint64_t address, std::int64_t size) const { return root_.find(address, size) != nullptr; }
    Memory& memory() { return memory_; }

    struct Turn {
        Time start;
        Time end;
        Resource* core;
    };

    /// Takes the first core that is free, for work that is not interrupted.
    Turn run(Time ready, Time work);

    /// The same for a thread that stays on one core, which assign_core() hands out in turn.
    Turn run_on(int number, Time ready, Time work);
    int assign_core() { return assigned_++ % cores(); }

    /// How long a core takes to copy memory.
    Time copy_time(std::int64_t bytes) const { return Serializer(*copy_rate_).time_for(bytes); }

    /// From a write to memory until a core that polls it has seen that.
    Time poll_latency() const { return *memory_latency_; }

    int cores() const { return *core_count_; }
    std::int64_t memory_size() const { return *size_; }
    const StorageCosts& storage_costs() const { return storage_costs_; }
    pcie::RootComplex& root() { return root_; }
    Interrupts& interrupts() { return interrupts_; }

    /// The CPU's own accesses to BARs.
    pcie::Requester& requester() { return requester_; }
    pcie::Poster& poster() { return poster_; }

private:
    static constexpr std::uint64_t memory_base = 4_GiB;
    static constexpr std::int64_t cache_line = 64;

    void finish(Time now) override { root_.sharing().book(now); }

    struct Core {
        Core(Scope* scope, int number) : load(scope, "core" + std::to_string(number), "A CPU core") {}
        Resource load;
        Time free_at;
    };

    Param<int> core_count_{this, "cores", 8, "CPU cores", between(1, 256), Origin::assumed};
    Param<Bytes> size_{this, "memory", 128_GiB, "Size of its memory", between(1_MiB, 16'384_GiB), Origin::assumed};
    Param<ByteRate> bandwidth_{this,
                               "memory_bandwidth",
                               100'000_MBps,
                               "Rate of its memory, for all devices together",
                               between(1_MBps, 10'000'000_MBps),
                               Origin::assumed};
    Param<Time> memory_latency_{this,           "memory_latency", 80_ns, "A read of its memory", between(10_ns, 1_ms),
                                Origin::assumed};
    Param<ByteRate> copy_rate_{this,
                               "copy_rate",
                               10'000_MBps,
                               "Rate at which one core copies memory",
                               between(1_MBps, 1'000'000_MBps),
                               Origin::assumed};
    Param<Bytes> completion_{this,
                             "completion",
                             4_KiB,
                             "The most data in a completion from its memory, if that is less than MPS",
                             pcie::power_of_two(between(64_B, 4_KiB)),
                             Origin::assumed};
    Param<int> reads_{
        this, "bar_reads", 15, "Cache lines that the CPU reads from BARs at once", between(1, 768), Origin::fitted};

    StorageCosts storage_costs_{this};
    pcie::RootComplex root_{this};
    Interrupts interrupts_{root_};
    pcie::Capacity channels_{this, "memory", "Its memory channels", bandwidth_->value};
    pcie::Requester requester_{this, root_, {cache_line, cache_line, *reads_}};
    pcie::Poster poster_{this, requester_};
    Allocator allocator_{memory_base, *size_, SparseMemory::page_size};
    Memory memory_;
    std::deque<Core> cores_;
    int assigned_ = 0;
};

}  // namespace twinbed::host
