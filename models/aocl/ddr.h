#pragma once

#include <deque>

#include "models/aocl/launch.h"
#include "models/core/counter.h"
#include "models/core/memory.h"
#include "models/core/param.h"
#include "models/core/resource.h"

namespace twinbed::aocl {

/// The board's global memory. Each bank serves the kernels and the DMA engine in the order in which they come.
/// Not modelled: rows, refresh and turning the bus around, which the efficiencies stand for.
class Ddr final : public Scope {
public:
    /// What some streams ask of one bank.
    struct Demand {
        double bytes = 0;
        double seconds = 0;
    };

    explicit Ddr(Scope* board);

    /// Banks count from 1, as CL_CHANNEL_n_INTELFPGA does, and 0 takes them in turn. Throws InputError.
    std::uint64_t allocate(std::int64_t size, int bank);
    void free(std::uint64_t address);
    bool holds(std::uint64_t address, std::uint64_t size) const { return allocator_.holds(address, size); }

    /// The design that is loaded decides whether buffers are spread over the banks.
    void load_design(bool allows_interleaving) { interleaved_ = *interleave_ && allows_interleaving; }

    /// One for each bank.
    std::vector<Demand> demands(const std::vector<Stream>& streams) const;

    /// Serves a part of them, and returns when the last bank is done.
    Time serve(Time now, const std::vector<Demand>& demands, double part);

    void count(const std::vector<Demand>& demands);

    SparseMemory& memory() { return memory_; }
    std::int64_t size() const { return allocator_.size(); }
    int banks() const { return *bank_count_; }

private:
    struct Bank {
        Bank(Scope* board, const std::string& name)
            : load(board, name, "A DDR bank"), bytes(board, name + "_bytes", "Bytes that kernels moved") {}
        Resource load;
        Counter bytes;
        Time free_at;
    };

    double share_of(const Stream& stream, int bank) const;
    double efficiency(int streams) const;

    Allowed fractions_ = between(0.01, 1.0);
    Param<int> bank_count_{this, "banks", 2, "DDR banks", between(1, 7), Origin::assumed};
    Param<Bytes> bank_size_{this, "bank_size", 4_GiB, "Size of each", between(1_MiB, 256_GiB), Origin::assumed};
    Param<ByteRate> bank_rate_{
        this, "bank_rate", 17'064_MBps, "Peak rate of each", between(1_MBps, 1'000'000_MBps), Origin::source};
    Param<bool> interleave_{this, "interleave", true,
                            "Spreads every buffer over all banks, unless aoc was given -no-interleaving"};
    Param<double> one_stream_{this,       "one_stream_efficiency", 0.96, "Part of a bank's peak that one stream gets",
                              fractions_, Origin::fitted};
    Param<double> shared_{this,       "shared_efficiency", 0.91, "The same for several streams on one bank",
                          fractions_, Origin::fitted};
    Param<double> spread_{this,       "interleaved_efficiency",
                          0.63,       "The same for several interleaved streams. Measurements range from 0.6 to 0.85",
                          fractions_, Origin::fitted};

    bool interleaved_ = *interleave_;
    int next_bank_ = 0;
    std::deque<Bank> banks_;
    Allocator allocator_{0, *bank_size_* banks(), SparseMemory::page_size};
    SparseMemory memory_;
};

}  // namespace twinbed::aocl
