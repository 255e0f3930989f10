#include "tb/workloads/fio/page_cache.h"

#include <algorithm>

namespace twinbed::fio {
namespace {

// Linux's defaults for vm.dirty_background_ratio, vm.dirty_ratio and vm.dirty_expire_centisecs.
constexpr std::int64_t background_percent = 10;
constexpr std::int64_t dirty_percent = 20;
constexpr Time dirty_expiry = 30_s;

constexpr std::int64_t pages_per_transfer = 256;
constexpr int most_writing = 128;

}  // namespace

PageCache::PageCache(host::Machine& machine)
    : Block(&machine), machine_(machine), capacity_(machine.memory_size() / page) {
    shares_state();
}

PageCache::Mapping& PageCache::open(const nvme::File& file) {
    Mapping& mapping = mappings_[&file];
    if (std::exchange(mapping.file, &file)) return mapping;
    mapping.queue = &file.drive->driver().assign_queue(false);
    opened_.push_back(&mapping);
    return mapping;
}

std::int64_t PageCache::total(Ranges Mapping::*ranges) const {
    std::int64_t pages = 0;
    for (const Mapping* mapping : opened_) pages += (mapping->*ranges).size();
    return pages;
}

void PageCache::fetch(Time now, Mapping& mapping, Span pages) {
    for (const Span gap : mapping.present.gaps(pages)) {
        mapping.present.add(gap);
        for (std::int64_t from = gap.from; from < gap.to; from += pages_per_transfer)
            start(now, mapping, {from, std::min(gap.to, from + pages_per_transfer)}, nvme::Request::Kind::read);
    }
}

void PageCache::make_dirty(Time now, Mapping& mapping, Span pages) {
    mapping.present.add(pages);
    mapping.dirty.add(pages);
    if (expiry_.expiry() == no_cycle) expiry_.set((now + dirty_expiry).ps);
    write_some(now);
}

void PageCache::invalidate(Mapping& mapping) {
    mapping.present = mapping.dirty;
    for (const Transfer& transfer : transfers_) {
        if (transfer.mapping == &mapping) mapping.present.add(transfer.pages);
    }
}

void PageCache::await(Time now, Mapping& mapping, Span pages, bool writes,
                      std::function<void(Time, const nvme::Outcome&)> then) {
    add_waiter(now, {writes ? Waiter::For::pages_and_room : Waiter::For::pages, &mapping, pages, std::move(then)});
    if (total(&Mapping::present) <= capacity_) return;
    for (Mapping* full : opened_) invalidate(*full);
}

void PageCache::write_back(Time now, Mapping& mapping, std::function<void(Time, const nvme::Outcome&)> then) {
    ++mapping.syncs;
    write_some(now);
    add_waiter(now, {Waiter::For::write_back,
                     &mapping,
                     {0, INT64_MAX},
                     [&mapping, then = std::move(then)](Time done, const nvme::Outcome& /*of_reads*/) {
                         --mapping.syncs;
                         then(done, std::exchange(mapping.write_error, std::nullopt).value_or(nvme::Outcome{}));
                     }});
}

void PageCache::add_waiter(Time now, Waiter waiter) {
    if (!must_wait(waiter)) return waiter.then(now, {});
    waiters_.push_back(std::move(waiter));
}

bool PageCache::must_wait(const Waiter& waiter) const {
    if (waiter.what == Waiter::For::write_back && waiter.mapping->dirty.size() > 0) return true;
    if (waiter.what == Waiter::For::pages_and_room && total(&Mapping::dirty) * 100 > capacity_ * dirty_percent)
        return true;
    const auto kind = waiter.what == Waiter::For::write_back ? nvme::Request::Kind::write : nvme::Request::Kind::read;
    return std::ranges::any_of(transfers_, [&](const Transfer& transfer) {
        return transfer.mapping == waiter.mapping && transfer.call.kind == kind &&
               transfer.pages.overlaps(waiter.pages);
    });
}

void PageCache::write_some(Time now) {
    std::int64_t excess = total(&Mapping::dirty) - capacity_ * background_percent / 100;
    for (Mapping* mapping : opened_) {
        while (writing_ < most_writing && mapping->dirty.size() > 0 &&
               (excess > 0 || expired_ > 0 || mapping->syncs > 0)) {
            const Span pages = mapping->dirty.take(mapping->written_to, pages_per_transfer);
            mapping->written_to = pages.to;
            excess -= pages.size();
            expired_ -= pages.size();
            ++writing_;
            start(now, *mapping, pages, nvme::Request::Kind::write);
        }
    }
}

void PageCache::expire(Cycle now) {
    expired_ = total(&Mapping::dirty);
    write_some(Time{now});
}

void PageCache::start(Time now, Mapping& mapping, Span pages, nvme::Request::Kind kind) {
    if (spare_buffers_.empty())
        spare_buffers_.push_back(machine_.allocate(pages_per_transfer * page, host::Machine::Pages::pinned));
    const nvme::Call call{kind, mapping.file, pages.from * page, pages.size() * page, spare_buffers_.back()};
    spare_buffers_.pop_back();
    if (kind == nvme::Request::Kind::write) machine_.memory().copy(call.address, mapping.data, call.offset, call.size);
    const auto transfer = transfers_.insert(transfers_.end(), {&mapping, pages, call});
    translate(call, transfer->request);  // whole pages inside the file are always accepted
    transfer->request.done = [this, transfer](Time then) { end(then, transfer); };
    mapping.queue->submit(now, transfer->request);
}

/// The rest waits for the timer, because the driver is still in the middle of the request.
void PageCache::end(Time now, std::list<Transfer>::iterator transfer) {
    ended_.push_back(transfer);
    progress_.set(now.ps);
}

void PageCache::settle(const Transfer& transfer) {
    Mapping& mapping = *transfer.mapping;
    const nvme::Call& call = transfer.call;
    const nvme::Outcome outcome = outcome_of(call, transfer.request);
    spare_buffers_.push_back(call.address);
    if (call.kind == nvme::Request::Kind::write) {
        --writing_;
        if (outcome.error != 0) mapping.write_error = outcome;
        return;
    }
    if (outcome.error == 0) return mapping.data.copy(call.offset, machine_.memory(), call.address, call.size);
    mapping.present.remove(transfer.pages);
    for (Waiter& waiter : waiters_) {
        if (waiter.mapping == &mapping && waiter.pages.overlaps(transfer.pages)) waiter.outcome = outcome;
    }
}

void PageCache::go_on(Cycle now) {
    for (const auto transfer : std::exchange(ended_, {})) {
        settle(*transfer);
        transfers_.erase(transfer);
    }
    write_some(Time{now});
    for (Waiter& waiter : std::exchange(waiters_, {})) {
        must_wait(waiter) ? waiters_.push_back(std::move(waiter)) : waiter.then(Time{now}, waiter.outcome);
    }
}

}  // namespace twinbed::fio
