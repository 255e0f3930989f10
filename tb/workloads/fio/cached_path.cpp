#include "tb/workloads/fio/cached_path.h"

namespace twinbed::fio {
namespace {

constexpr std::int64_t cache_page = PageCache::page;

Span pages_of(const nvme::Call& call) {
    return {call.offset / cache_page, divide_up(call.offset + call.size, cache_page)};
}

}  // namespace

CachedPath::CachedPath(const Job& job, const std::vector<nvme::File*>& files, PageCache& cache)
    : job_(job), cache_(cache), machine_(files.front()->drive->machine()), direct_(job, files) {
    for (const nvme::File* file : files) files_.push_back({&cache.open(*file)});
}

Time CachedPath::prepare(Operation& operation) {
    const bool is_first = !std::exchange(has_begun_, true);
    for (OpenFile& file : files_) {
        if (job_.invalidates && (is_first || operation.io.begins_pass)) cache_.invalidate(*file.mapping);
    }
    if (operation.io.kind == Io::Kind::trim || operation.io.kind == Io::Kind::sync) return direct_.prepare(operation);
    const host::StorageCosts& costs = machine_.storage_costs();
    std::int64_t missing = 0;
    for (const Span gap : files_[operation.io.file].mapping->present.gaps(pages_of(operation.call)))
        missing += gap.size();
    const bool reads = operation.io.kind == Io::Kind::read;
    const Time copy = machine_.copy_time(operation.call.size);
    operation.interrupts = true;
    operation.during = {};
    operation.after = reads ? copy : Time{};
    // The file system has no part in reading what is cached.
    const Time filesystem = operation.call.file->is_device || (reads && missing == 0) ? Time{} : *costs.filesystem;
    return filesystem + *costs.cached_page * missing + (reads ? Time{} : copy);
}

void CachedPath::start(Time now, Operation& operation) {
    if (!std::exchange(is_verifying_, operation.io.verifies) && is_verifying_)
        return begin_verifying(now, operation, 0);
    switch (operation.io.kind) {
        case Io::Kind::read: return read(now, operation);
        case Io::Kind::write: return write(now, operation);
        case Io::Kind::sync: return sync(now, operation);
        case Io::Kind::trim: return direct_.start(now, operation);
    }
}

/// As fio does, it first syncs its files and drops them from the cache, so that it verifies the drive.
void CachedPath::begin_verifying(Time now, Operation& operation, std::size_t file) {
    if (file == files_.size()) return read(now, operation);
    cache_.write_back(now, *files_[file].mapping, [this, &operation, file](Time then, const nvme::Outcome& outcome) {
        operation.outcome = outcome;
        if (outcome.error != 0) return operation.done(then);
        cache_.invalidate(*files_[file].mapping);
        begin_verifying(then, operation, file + 1);
    });
}

void CachedPath::read(Time now, Operation& operation) {
    OpenFile& file = files_[operation.io.file];
    const nvme::Call& call = operation.call;
    cache_.fetch(now, *file.mapping, pages_of(call));
    if (std::exchange(file.next_offset, call.offset + call.size) != call.offset) {
        file.ahead_to = 0;
    } else if (job_.sequential_hint) {
        operation.during = *machine_.storage_costs().cached_page * read_ahead(now, file, pages_of(call));
    }
    cache_.await(now, *file.mapping, pages_of(call), false,
                 [this, &operation, &file](Time then, const nvme::Outcome& outcome) {
                     machine_.memory().copy(operation.call.address, file.mapping->data, operation.call.offset,
                                            operation.call.size);
                     operation.outcome = outcome.error != 0 ? outcome : nvme::Outcome{operation.call.size};
                     operation.done(then);
                 });
}

/// A reader that enters the last window starts the next. Returns how many pages that fetches.
std::int64_t CachedPath::read_ahead(Time now, OpenFile& file, Span pages) {
    constexpr std::int64_t window =
        256_KiB / cache_page;  // twice the default, as for a file that is advised to be sequential
    if (pages.to + window <= file.ahead_to) return 0;
    const std::int64_t from = std::max(file.ahead_to, pages.to);
    file.ahead_to = std::min(from + window, divide_up(file.mapping->file->size, cache_page));
    const std::int64_t before = file.mapping->present.size();
    if (from < file.ahead_to) cache_.fetch(now, *file.mapping, {from, file.ahead_to});
    return file.mapping->present.size() - before;
}

void CachedPath::write(Time now, Operation& operation) {
    PageCache::Mapping& mapping = *files_[operation.io.file].mapping;
    const nvme::Call& call = operation.call;
    const Span pages = pages_of(call);
    // A page that is written in part has to be read first.
    if (call.offset % cache_page != 0) cache_.fetch(now, mapping, {pages.from, pages.from + 1});
    if ((call.offset + call.size) % cache_page != 0) cache_.fetch(now, mapping, {pages.to - 1, pages.to});
    cache_.await(
        now, mapping, pages, true, [this, &operation, &mapping, pages](Time then, const nvme::Outcome& outcome) {
            operation.outcome = outcome;
            if (outcome.error != 0) return operation.done(then);
            mapping.data.copy(operation.call.offset, machine_.memory(), operation.call.address, operation.call.size);
            cache_.make_dirty(then, mapping, pages);
            operation.outcome.bytes = operation.call.size;
            job_.synchronous ? sync(then, operation) : operation.done(then);
        });
}

void CachedPath::sync(Time now, Operation& operation) {
    PageCache::Mapping& mapping = *files_[operation.io.file].mapping;
    cache_.write_back(now, mapping, [this, &operation, &mapping](Time then, const nvme::Outcome& outcome) {
        operation.outcome = outcome.error != 0 ? outcome : nvme::Outcome{operation.call.size};
        if (outcome.error != 0) return operation.done(then);
        flush_.kind = nvme::Request::Kind::flush;
        flush_.done = [this, &operation](Time flushed) {
            if (flush_.failed()) operation.outcome = outcome_of(operation.call, flush_);
            operation.done(flushed);
        };
        mapping.queue->submit(then, flush_);
    });
}

}  // namespace twinbed::fio
