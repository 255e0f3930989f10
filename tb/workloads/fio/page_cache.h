#pragma once

#include <list>

#include "tb/workloads/fio/path.h"
#include "tb/workloads/fio/ranges.h"

namespace twinbed::fio {

/// A rough model of Linux's page cache, for jobs without direct=1. It holds the real bytes, by whole pages.
/// Not modelled: the order of eviction, the gradual throttling of writers, the CPU time of writing back, the journal.
class PageCache final : public Block {
public:
    /// What it has of one file. All spans are in pages.
    struct Mapping {
        const nvme::File* file = nullptr;
        nvme::QueuePair* queue = nullptr;
        SparseMemory data;
        Ranges present;  ///< or on their way
        Ranges dirty;
        std::int64_t written_to = 0;
        int syncs = 0;  ///< that wait
        std::optional<nvme::Outcome> write_error;
    };

    static constexpr std::int64_t page = 4_KiB;

    explicit PageCache(host::Machine& machine);

    /// Only before the run.
    Mapping& open(const nvme::File& file);

    /// Starts reading the pages that are missing.
    void fetch(Time now, Mapping& mapping, Span pages);

    /// Runs `then` when those pages have come, and for a writer when few enough pages are dirty.
    void await(Time now, Mapping& mapping, Span pages, bool writes,
               std::function<void(Time, const nvme::Outcome&)> then);

    void make_dirty(Time now, Mapping& mapping, Span pages);

    /// Runs `then` when all of the file is written back.
    void write_back(Time now, Mapping& mapping, std::function<void(Time, const nvme::Outcome&)> then);

    /// Forgets the pages that are clean.
    void invalidate(Mapping& mapping);

private:
    struct Transfer {
        Mapping* mapping;
        Span pages;
        nvme::Call call;
        nvme::Request request{};
    };

    struct Waiter {
        enum class For { pages, pages_and_room, write_back };

        For what;
        Mapping* mapping;
        Span pages;
        std::function<void(Time, const nvme::Outcome&)> then;
        nvme::Outcome outcome{};
    };

    void start(Time now, Mapping& mapping, Span pages, nvme::Request::Kind kind);
    void end(Time now, std::list<Transfer>::iterator transfer);
    void settle(const Transfer& transfer);
    void add_waiter(Time now, Waiter waiter);
    bool must_wait(const Waiter& waiter) const;
    void go_on(Cycle now);
    void write_some(Time now);
    void expire(Cycle now);
    std::int64_t total(Ranges Mapping::*ranges) const;

    host::Machine& machine_;
    std::int64_t capacity_;
    std::map<const nvme::File*, Mapping> mappings_;
    std::vector<Mapping*> opened_;
    std::list<Transfer> transfers_;
    std::vector<std::list<Transfer>::iterator> ended_;
    std::list<Waiter> waiters_;
    std::vector<std::uint64_t> spare_buffers_;
    int writing_ = 0;
    std::int64_t expired_ = 0;  // dirty pages that are old enough to be written back
    Timer progress_{this, picosecond_clock, calls<&PageCache::go_on>};
    Timer expiry_{this, picosecond_clock, calls<&PageCache::expire>};
};

}  // namespace twinbed::fio
