#pragma once

#include "models/aocl/ddr.h"
#include "models/core/calendar.h"
#include "models/core/track.h"
#include "models/pcie/channel.h"

namespace twinbed::aocl {

/// A copy between pinned memory of the host and a buffer.
struct Copy {
    bool to_board = true;
    std::uint64_t address = 0;
    std::uint64_t bus_address = 0;
    std::int64_t size = 0;
};

/// The DMA engine, with its driver's costs. It does one copy at a time, in either direction.
class Dma final : public Scope {
public:
    Dma(Scope* board, pcie::Requester& bus, Ddr& ddr, std::function<void(Time)> done);

    /// Only while it is idle.
    void start(Time now, const Copy& copy);

private:
    struct Way {
        struct Defaults {
            Time overhead;
            Bytes lead;
            ByteRate lead_rate;
            ByteRate rate;
        };

        Way(Scope* board, const std::string& name, const std::string& what, const Defaults& usual);

        Param<Time> overhead;
        Param<Bytes> lead;
        Param<ByteRate> lead_rate;
        Param<ByteRate> rate;
        pcie::Capacity capacity;
        Counter bytes;
    };

    /// Each takes its turn on the banks, between those of the kernels.
    static constexpr std::int64_t piece_size = 1_MiB;

    void send_pieces(Time now);
    void claim_banks(Time now);
    void land(Time now);

    Ddr& ddr_;
    std::function<void(Time)> done_;
    Way writes_{this, "write", "to the board", {38_us, 768_KiB, 3'800_MBps, 7'190_MBps}};
    Way reads_{this, "read", "from the board", {19_us, 4_MiB, 5'700_MBps, 6'290_MBps}};
    Resource driver_{this, "dma_setup", "The driver, while it prepares a copy"};
    Track track_{this, "dma", "The copy that is under way"};
    Copy copy_;
    std::int64_t landed_ = 0;  // bytes of it
    pcie::Copier copier_;
    Calendar<int> prepared_{this, [this](Time now, int /*nothing*/) { send_pieces(now); }};
};

}  // namespace twinbed::aocl
