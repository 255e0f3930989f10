#include "models/mcu/address_space.h"

#include <algorithm>
#include <new>

#include "models/core/bytes.h"

namespace twinbed::mcu {
namespace {

Extent extent_of(const std::vector<Region>& regions) {
    std::uint32_t start = UINT32_MAX;
    std::int64_t end = 0;
    for (const Region& region : regions) {
        if (region.size == 0) continue;
        start = std::min(start, region.start);
        end = std::max(end, region.end());
    }
    start -= start % AddressSpace::page_size;  // so that what is aligned for the guest is so for the host
    return {start, std::max<std::int64_t>(end - start, 1)};
}

}  // namespace

AddressSpace::AddressSpace(const std::vector<Region>& regions) : extent_(extent_of(regions)), bytes_(extent_.size) {
    if (!tables_.open(0, sizeof(Grants), Mapping::Use::write)) throw std::bad_alloc();
    for (const Region& region : regions) {
        if (region.size == 0) continue;
        if (!bytes_.open(region.start - extent_.start, region.size, Mapping::Use::write)) throw std::bad_alloc();
        memories_.emplace_back(Memory{region}).written_to.resize(region.size / page_size + 2);
    }
}

const AddressSpace::Memory* AddressSpace::find(std::int64_t address) const {
    const auto found = std::ranges::find_if(memories_, [&](const Memory& memory) { return memory.holds(address, 1); });
    return found == memories_.end() ? nullptr : &*found;
}

const Region* AddressSpace::region_at(std::uint32_t address) const { return find(address); }

std::optional<int> AddressSpace::ask_for(std::uint32_t address, int size, bool writes) {
    const Memory* memory = find(address);
    if (!memory || !memory->holds(address, size) || is_watched(address, size, writes)) return std::nullopt;
    if (writes && (!memory->writable || is_code(address, size))) return std::nullopt;
    if (writes) note_write(address, size);
    if (can_grant(*memory, address / page_size, writes)) grant(*memory, address, writes);
    return memory->wait;
}

/// A page has one number of wait states. The last gets no grant, because compiled code would let it wrap around.
bool AddressSpace::can_grant(const Memory& memory, std::int64_t page, bool writes) const {
    const auto is_in_page = [&](const Memory& one) { return one.overlaps(page * page_size, page_size); };
    const auto disagrees = [&](const Memory& other) { return is_in_page(other) && other.wait != memory.wait; };
    return page + 1 < std::ssize(grants_.wait) && is_in_page(memory) && std::ranges::none_of(memories_, disagrees) &&
           (!writes || memory.written_to[memory.page_of(page * page_size)] != 0);
}

/// Grants as much as it can around an address.
void AddressSpace::grant(const Memory& memory, std::uint32_t address, bool writes) {
    const std::int64_t page = address / page_size;
    const std::int64_t last_page = can_grant(memory, page + 1, writes) ? page + 1 : page;
    std::int64_t from = std::max<std::int64_t>(page * page_size, memory.start);
    std::int64_t to = std::min((last_page + 1) * page_size, memory.end());
    const auto avoid = [&](std::int64_t start, std::int64_t end) {
        if (end <= address) from = std::max(from, end);
        if (end > address) to = std::min(to, start);
    };
    for (const Watch& watch : watches_) {
        if (writes ? watch.writes : watch.reads) avoid(watch.start, watch.end());
    }
    for (std::int64_t one = page; one <= last_page; ++one) {
        grants_.wait[one] = memory.wait;
        if (const auto code = code_.find(one); writes && code != code_.end()) avoid(code->second.from, code->second.to);
    }
    if (writes) {
        grants_.writable_from[page] = from;
        grants_.writable_to[page] = to;
    } else if (from == page * page_size) {
        grants_.readable_to[page] = to;
    }
}

/// Takes back the grants that may reach into a page.
void AddressSpace::revoke(Grants::ByPage<std::int64_t>& ends, std::size_t page) {
    ends[page] = 0;
    if (page > 0) ends[page - 1] = 0;
}

std::optional<std::int64_t> AddressSpace::first_gap(std::uint32_t address, std::int64_t size, bool writes) const {
    for (std::int64_t next = address; next < address + size;) {
        const Memory* memory = find(next);
        if (!memory || (writes && !memory->writable)) return next;
        next = memory->end();
    }
    return std::nullopt;
}

bool AddressSpace::read(std::uint32_t address, std::span<std::uint8_t> data) const {
    if (first_gap(address, std::ssize(data), false)) return false;
    if (!data.empty()) copy_bytes({origin() + address, data.size()}, data.data());
    return true;
}

bool AddressSpace::write(std::uint32_t address, std::span<const std::uint8_t> data) {
    if (first_gap(address, std::ssize(data), true)) return false;
    note_write(address, std::ssize(data));
    return load(address, data);
}

bool AddressSpace::load(std::uint32_t address, std::span<const std::uint8_t> data) {
    if (first_gap(address, std::ssize(data), false)) return false;
    code_has_changed_ |= is_code(address, std::ssize(data));
    if (!data.empty()) copy_bytes(data, origin() + address);
    return true;
}

void AddressSpace::note_write(std::uint32_t address, std::int64_t size) {
    for (Memory& memory : memories_) {
        if (size == 0 || !memory.holds(address + size - 1, 1)) continue;
        // Only a page's first write counts, since which of the later ones come here depends on what code is kept.
        std::uint32_t& end = memory.written_to[memory.page_of(address + size - 1)];
        if (end != 0) continue;
        end = address + size;
        revoke(grants_.writable_to, (address + size - 1) / page_size);  // that of the page before can now be longer
    }
}

std::uint32_t AddressSpace::written_up_to(Extent range) const {
    const Memory* memory = find(range.start);
    if (!memory) return range.start;
    for (std::int64_t end = std::min(range.end(), memory->end()); end > range.start;
         end = (end - 1) / page_size * page_size) {
        const std::int64_t known = memory->written_to[memory->page_of(end - 1)];
        if (known == 0) continue;
        const std::int64_t start = std::max<std::int64_t>((end - 1) / page_size * page_size, range.start);
        std::int64_t last = end;
        while (last > start && last != known && origin()[last - 1] == 0) --last;
        if (last > start) return last;
    }
    return range.start;
}

bool AddressSpace::is_watched(std::uint32_t address, std::int64_t size, bool writes) const {
    return std::ranges::any_of(watches_, [&](const Watch& watch) {
        return (writes ? watch.writes : watch.reads) && watch.overlaps(address, size);
    });
}

void AddressSpace::set_watches(std::vector<Watch> watches) {
    watches_ = std::move(watches);
    for (const Watch& watch : watches_) {
        const std::int64_t end = std::min(watch.end(), extent_.end());
        for (std::int64_t page = watch.start / page_size; page * page_size < end; ++page) {
            revoke(grants_.readable_to, page);
            revoke(grants_.writable_to, page);
        }
    }
}

void AddressSpace::mark_code(std::uint32_t address, int size) {
    for (int done = 0; done < size; done += 2) {
        const std::uint32_t half = address + done;
        Code& code = code_[half / page_size];
        code.halves.set(half % page_size / 2);
        code.from = std::min<std::int64_t>(code.from, half);
        code.to = std::max(code.to, std::int64_t{half} + 2);
        revoke(grants_.writable_to, half / page_size);
    }
}

bool AddressSpace::is_code(std::uint32_t address, std::int64_t size) const {
    for (std::int64_t half = address & ~1U; half < address + size; half += 2) {
        const auto page = code_.find(half / page_size);
        if (page == code_.end()) half |= page_size - 2;
        if (page != code_.end() && page->second.halves.test(half % page_size / 2)) return true;
    }
    return false;
}

void AddressSpace::forget_code() {
    code_.clear();
    code_has_changed_ = false;
}

}  // namespace twinbed::mcu
