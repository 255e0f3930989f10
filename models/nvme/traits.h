#pragma once

#include "models/nvme/protocol.h"
#include "models/pcie/protocol.h"

namespace twinbed::nvme {

/// What a drive tells its host about itself. The defaults are those of an Intel DC P4500 with 2 TB.
struct Traits : Scope {
    explicit Traits(Scope* ssd) : Scope(ssd) {}

    Param<std::string> product{this, "product", "NVMe SSD", "The model name that it identifies itself with"};
    Param<Bytes> capacity{this,
                          "capacity",
                          Bytes{2'000'398'934'016},
                          "Size of its one namespace",
                          between(1_MiB, 262'144_GiB),
                          Origin::datasheet};
    Param<Bytes> block{
        this, "block_size", 512_B, "Its logical block", pcie::power_of_two(between(512_B, 4_KiB)), Origin::assumed};
    Param<int> mdts{
        this,           "mdts",         5, "MDTS: a command moves at most 4 KiB times 2 to this power; 0 is no limit",
        between(0, 16), Origin::assumed};
    Param<bool> stripes{this,     "stripes",     true, "Whether it asks that no command cross a multiple of that size",
                        anything, Origin::source};
    Param<int> queues{this, "queues", 128, "The most I/O queue pairs", between(1, 255), Origin::assumed};
    Param<int> entries{this, "queue_entries", 4096, "The most entries of one", between(2, 65'536), Origin::assumed};
    Param<bool> volatile_cache{
        this,     "volatile_cache",
        false,    "Whether its write buffer is lost with the power, so that flush and FUA wait for the flash",
        anything, Origin::assumed};

    std::uint64_t blocks() const { return *capacity / *block; }
    std::int64_t size() const { return *capacity / *block * *block; }
    std::int64_t largest_transfer() const { return *mdts == 0 ? INT64_MAX : smallest_page << *mdts; }
};

}  // namespace twinbed::nvme
