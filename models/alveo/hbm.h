#pragma once

#include <deque>
#include <optional>

#include "models/core/counter.h"
#include "models/core/memory.h"
#include "models/core/param.h"
#include "models/core/resource.h"
#include "models/core/socket.h"

namespace twinbed::alveo {

/// A card's high-bandwidth memory: banks that each serve one transfer at a time. It also keeps the list of buffers,
/// as the card's driver does, and so can tell when a kernel strays outside them.
/// Not modelled: rows, refresh, the crossbar between banks, and the share of a bank that the host's transfers take.
class Hbm : public Scope {
public:
    static constexpr std::int64_t bank_count = 32;
    static constexpr std::int64_t bank_size = 256_MiB;

    explicit Hbm(Scope* card) : Scope(card) {}

    /// Returns the address of a new buffer, at the start of `bank` or the first free place after it.
    std::optional<std::uint64_t> allocate(std::int64_t size, int bank) {
        return buffers_.allocate(size, bank * bank_size);
    }

    void free(std::uint64_t address) { memory_.clear(address, buffers_.free(address)); }

    /// A new AXI port for the kernel at this path.
    Target& add_port(const std::string& kernel);

    SparseMemory& memory() { return memory_; }

private:
    struct Bank {
        Bank(Scope* scope, std::int64_t number, ByteRate rate);
        Serializer slots;
        Resource load;
    };

    void access(Transfer& transfer);
    void serve(const std::string& kernel, Transfer& transfer);

    Param<ByteRate> bandwidth_{this,
                               "hbm_bandwidth",
                               14'400_MBps,
                               "Rate of one HBM bank: 256 bits at 450 MHz",
                               between(1_MBps, 500'000_MBps),
                               Origin::datasheet};
    Param<Time> latency_{
        this, "hbm_latency", 200_ns, "From a kernel's request to its data", between(0_ns, 1_ms), Origin::assumed};
    Finding overrun_{this, "buffer-overrun", "A kernel accessed card memory outside any buffer"};

    SparseMemory memory_;
    Allocator buffers_{0, bank_count* bank_size, SparseMemory::page_size};
    std::deque<Bank> banks_ = make_banks();
    std::deque<Target> ports_;

    std::deque<Bank> make_banks();
};

}  // namespace twinbed::alveo
