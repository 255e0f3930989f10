#pragma once

#include "tb/workloads/fio/page_cache.h"

namespace twinbed::fio {

/// One job's way through the page cache.
class CachedPath final : public Path {
public:
    CachedPath(const Job& job, const std::vector<nvme::File*>& files, PageCache& cache);

    Time prepare(Operation& operation) override;
    void start(Time now, Operation& operation) override;

private:
    struct OpenFile {
        PageCache::Mapping* mapping;
        std::int64_t next_offset = -1;
        std::int64_t ahead_to = 0;
    };

    void begin_verifying(Time now, Operation& operation, std::size_t file);
    void read(Time now, Operation& operation);
    std::int64_t read_ahead(Time now, OpenFile& file, Span pages);
    void write(Time now, Operation& operation);
    void sync(Time now, Operation& operation);

    const Job& job_;
    PageCache& cache_;
    host::Machine& machine_;
    std::vector<OpenFile> files_;
    bool has_begun_ = false;
    bool is_verifying_ = false;
    nvme::Request flush_;
    DirectPath direct_;  // for trims
};

}  // namespace twinbed::fio
