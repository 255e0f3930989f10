#pragma once

#include "models/nvme/queues.h"

namespace twinbed::nvme {

/// The controller's DMA. It follows a command's PRPs, wherever on the bus they point, and times the data's transfers.
class Mover final : public Scope {
public:
    Mover(Scope* ssd, pcie::Requester& bus, Queues& queues);

    /// Finds where the `size` bytes of a job lie, and then lets it go on. A job with bad PRPs is refused instead.
    void locate(Time now, Job& job, std::int64_t size, bool to_host);

    /// Transfers more of a job's data, from a time on. Its `moved` runs as that lands.
    void move(Time ready, Job& job, std::int64_t bytes) { ready_.add(ready, {&job, bytes}); }

    /// Transfers all of it, and lets the job go on.
    void move_all(Time now, Job& job);

    /// Copies the bytes that the transfers stood for, to or from a memory of the drive.
    void copy(Time now, const Job& job, SparseMemory& own, std::uint64_t address);

    std::int64_t page_size = smallest_page;  ///< as CC.MPS has it

private:
    struct Piece {
        Job* job;
        std::int64_t bytes;
    };

    /// One direction. What becomes ready while it is busy is joined up, which spares events.
    class Lane {
    public:
        Lane(Mover* mover, const std::string& name, const std::string& way, ByteRate usual_rate, pcie::Command command);
        void add(Time now, Piece piece);

    private:
        void start_next(Time now);
        void land(Time now);

        Param<ByteRate> rate_;
        pcie::Capacity path_;
        pcie::Command command_;
        Ring<Piece> waiting_;
        Ring<Piece> under_way_;
        bool busy_ = false;
        pcie::Channel channel_;
    };

    struct List {
        Job* job;
        std::uint64_t address;
        std::int64_t entries;
        bool chains;  ///< whether its last entry points to another list
    };

    std::int64_t into_page(std::uint64_t address) const { return static_cast<std::int64_t>(address & (page_size - 1)); }
    void add_page(Job& job, std::uint64_t address) const;
    void fetch_list(Time now, Job& job, std::uint64_t address);
    void land_list(Time now);
    void check_reach(Time now, Job& job);
    void split_into_pages(Job& job) const;
    void refuse_offset(Time now, Job& job);

    pcie::Requester& bus_;
    Queues& queues_;
    Lane out_{this, "read", "to the host", 3200_MBps, pcie::Command::write};
    Lane in_{this, "write", "from the host", 3200_MBps, pcie::Command::read};
    Calendar<Piece> ready_{this, [this](Time now, Piece piece) { (piece.job->to_host ? out_ : in_).add(now, piece); }};
    Ring<List> lists_;
    std::vector<std::uint64_t> entries_;
    pcie::Channel list_fetcher_{this, bus_, {[this](Time now) { land_list(now); }}};
};

}  // namespace twinbed::nvme
