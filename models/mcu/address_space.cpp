#include "models/mcu/address_space.h"

#include <algorithm>
#include <cstdlib>

#include "models/core/bytes.h"

namespace twinbed::mcu {
namespace {

constexpr std::size_t all_pages = (std::size_t{1} << 32) / AddressSpace::page_size;

}  // namespace

template <class T>
AddressSpace::Zeroed<T> AddressSpace::allocate(std::size_t count) {
    void* memory = std::calloc(count, sizeof(T));
    if (!memory) throw std::bad_alloc();
    return Zeroed<T>(static_cast<T*>(memory));
}

AddressSpace::AddressSpace(const std::vector<Region>& regions)
    : readable_(allocate<std::uint8_t*>(all_pages)), writable_(allocate<std::uint8_t*>(all_pages)) {
    for (const Region& region : regions) {
        if (region.size == 0) continue;
        Memory& memory = memories_.emplace_back(Memory{region});
        memory.bytes = allocate<std::uint8_t>(region.size);
        memory.written_to.resize(region.size / page_size + 2);
    }
}

const AddressSpace::Memory* AddressSpace::find(std::int64_t address) const {
    const auto found = std::ranges::find_if(memories_, [&](const Memory& memory) { return memory.holds(address, 1); });
    return found == memories_.end() ? nullptr : &*found;
}

const Region* AddressSpace::region_at(std::uint32_t address) const { return find(address); }

AddressSpace::Place AddressSpace::find_plain(std::uint32_t address, int size, bool writes) {
    const Memory* memory = find(address);
    if (!memory || !memory->holds(address, size) || is_watched(address, size, writes)) return {};
    if (writes && (!memory->writable || is_code(address, size))) return {};
    if (writes) note_write(address, size);
    const std::uint32_t page = address / page_size;
    const bool can_be_direct = memory->wait == 0 && memory->holds(std::int64_t{page} * page_size, page_size) &&
                               !is_watched(page * page_size, page_size, writes) && !(writes && code_.contains(page));
    if (can_be_direct) (writes ? writable_ : readable_).get()[page] = memory->at(std::int64_t{page} * page_size);
    return {memory->at(address), memory->wait};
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
    for (const Memory& memory : memories_) {
        const std::int64_t from = std::max(address, memory.start);
        const std::int64_t to = std::min(address + std::ssize(data), memory.end());
        if (from < to) copy_bytes({memory.at(from), memory.at(to)}, &data[from - address]);
    }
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
    for (const Memory& memory : memories_) {
        const std::int64_t from = std::max(address, memory.start);
        const std::int64_t to = std::min(address + std::ssize(data), memory.end());
        if (from < to) copy_bytes(data.subspan(from - address, to - from), memory.at(from));
    }
    return true;
}

void AddressSpace::note_write(std::uint32_t address, std::int64_t size) {
    for (Memory& memory : memories_) {
        if (size == 0 || !memory.holds(address + size - 1, 1)) continue;
        // Only a page's first write counts, since which of the later ones come here depends on what code is kept.
        std::uint32_t& end = memory.written_to[memory.page_of(address + size - 1)];
        if (end == 0) end = address + size;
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
        while (last > start && last != known && *memory->at(last - 1) == 0) --last;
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
        for (std::size_t page = watch.start / page_size;
             page < all_pages && std::int64_t(page * page_size) < watch.end(); ++page)
            readable_.get()[page] = writable_.get()[page] = nullptr;
    }
}

void AddressSpace::mark_code(std::uint32_t address, int size) {
    for (int done = 0; done < size; done += 2) {
        const std::uint32_t half = address + done;
        code_[half / page_size].set(half % page_size / 2);
        writable_.get()[half / page_size] = nullptr;
    }
}

bool AddressSpace::is_code(std::uint32_t address, std::int64_t size) const {
    for (std::int64_t half = address & ~1U; half < address + size; half += 2) {
        const auto page = code_.find(half / page_size);
        if (page == code_.end()) half |= page_size - 2;
        if (page != code_.end() && page->second.test(half % page_size / 2)) return true;
    }
    return false;
}

void AddressSpace::forget_code() {
    code_.clear();
    code_has_changed_ = false;
}

}  // namespace twinbed::mcu
