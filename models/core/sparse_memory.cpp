#include "models/core/sparse_memory.h"

#include <algorithm>
#include <new>
#include <utility>

#include "models/core/bytes.h"
#include "models/core/simulation.h"

namespace twinbed {
namespace {

/// The share of a range that lies in one page.
struct PagePart {
    std::uint64_t page;
    std::size_t offset;  // in the page
    std::size_t done;    // of the range, before this part
    std::size_t size;
};

template <class Visit>
void for_each_page(std::uint64_t address, std::size_t size, Visit visit) {
    for (std::size_t done = 0; done < size;) {
        const std::size_t offset = (address + done) % SparseMemory::page_size;
        const std::size_t part = std::min(size - done, SparseMemory::page_size - offset);
        visit(PagePart{(address + done) / SparseMemory::page_size, offset, done, part});
        done += part;
    }
}

}  // namespace

/// Its bytes follow it, up to the last that was written, so a short packet in a long slot costs only its length.
struct alignas(16) SparseMemory::Page {
    std::size_t holders = 1;
    std::uint32_t size = 0;
    std::uint32_t capacity = 0;

    std::uint8_t* bytes() { return reinterpret_cast<std::uint8_t*>(this + 1); }

    /// The bytes of a part that are really stored. The rest are zeros.
    std::span<std::uint8_t> stored(const PagePart& part) {
        if (size <= part.offset) return {};
        return {bytes() + part.offset, std::min(part.size, size - part.offset)};
    }

    bool lies_in(const PagePart& part) const { return part.offset == 0 && part.size >= size; }
};

SparseMemory::~SparseMemory() {
    for (auto& [number, table] : tables_) {
        for (Page*& slot : table) {
            if (slot) release(slot);
        }
    }
    for (Page* page : spare_) operator delete(page);
}

SparseMemory::Table* SparseMemory::find_table(std::uint64_t number) const {
    auto& recent = recent_[number % recent_.size()];
    if (recent.second && recent.first == number) return recent.second;
    const auto found = tables_.find(number);
    if (found == tables_.end()) return nullptr;
    recent = {number, &found->second};
    return recent.second;
}

SparseMemory::Page* SparseMemory::find(std::uint64_t number) const {
    Table* table = find_table(number / table_size);
    return table ? (*table)[number % table_size] : nullptr;
}

/// Skips a whole table at a time where there is none, so that terabytes of zeros take no time.
template <class Visit>
void SparseMemory::for_each_stored(std::uint64_t address, std::size_t size, Visit visit) const {
    constexpr std::size_t table_bytes = table_size * page_size;
    for (std::size_t done = 0; done < size;) {
        const std::size_t length = std::min(size - done, table_bytes - (address + done) % table_bytes);
        if (Table* table = find_table((address + done) / table_bytes)) {
            for_each_page(address + done, length, [&](PagePart part) {
                part.done += done;
                if (Page*& slot = (*table)[part.page % table_size]) visit(slot, part);
            });
        }
        done += length;
    }
}

SparseMemory::Page*& SparseMemory::slot_of(std::uint64_t number) {
    Table* table = find_table(number / table_size);
    return (table ? *table : tables_[number / table_size])[number % table_size];
}

SparseMemory::Page* SparseMemory::make_page(std::size_t capacity) {
    while (!spare_.empty() && spare_.back()->capacity < capacity) {
        operator delete(spare_.back());
        spare_.pop_back();
    }
    if (spare_.empty())
        return new (operator new(sizeof(Page) + capacity)) Page{1, 0, static_cast<std::uint32_t>(capacity)};
    Page* page = spare_.back();
    spare_.pop_back();
    *page = {1, 0, page->capacity};
    if (spare_.empty()) return page;
    // The next one has probably left the cache, and will soon be written.
    constexpr std::size_t cache_line = 64;
    for (std::size_t at = 0; at < capacity; at += cache_line) __builtin_prefetch(spare_.back()->bytes() + at, 1);
    return page;
}

/// A page that nobody else holds, with room for that many bytes. One that has to grow does so only once.
SparseMemory::Page& SparseMemory::own(Page*& slot, std::size_t capacity) {
    if (slot && slot->holders == 1 && slot->capacity >= capacity) return *slot;
    Page* page = make_page(slot ? page_size : capacity);
    if (slot) {
        page->size = slot->size;
        std::copy_n(slot->bytes(), slot->size, page->bytes());
        release(slot);
    }
    ++resident_;
    slot = page;
    return *page;
}

void SparseMemory::release(Page*& slot) {
    // A ring frees and fills pages all the time. Kept ones need no allocation.
    constexpr std::size_t most_spare = 16'384;
    --resident_;
    Page* page = std::exchange(slot, nullptr);
    if (--page->holders > 0) return;
    spare_.size() < most_spare ? spare_.push_back(page) : operator delete(page);
}

void SparseMemory::read(std::uint64_t address, std::span<std::uint8_t> data) const {
    for_each_page(address, data.size(), [&](const PagePart& part) {
        Page* page = find(part.page);
        const std::span bytes = page ? page->stored(part) : std::span<std::uint8_t>();
        std::fill_n(std::copy_n(bytes.data(), bytes.size(), data.data() + part.done), part.size - bytes.size(), 0);
    });
}

[[gnu::flatten]] void SparseMemory::write(std::uint64_t address, std::span<const std::uint8_t> data) {
    for_each_page(address, data.size(), [&](const PagePart& part) {
        const std::span bytes = data.subspan(part.done, part.size);
        if (!find(part.page) && std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; })) return;
        Page& page = own(slot_of(part.page), part.offset == 0 ? part.size : page_size);
        if (page.size < part.offset) std::fill(page.bytes() + page.size, page.bytes() + part.offset, 0);
        copy_bytes(bytes, page.bytes() + part.offset);
        page.size = std::max<std::size_t>(page.size, part.offset + part.size);
    });
}

void SparseMemory::copy(std::uint64_t address, const SparseMemory& source, std::uint64_t source_address,
                        std::size_t size) {
    clear(address, size);
    const bool can_share = address % page_size == source_address % page_size && !simulation().exact;
    source.for_each_stored(source_address, size, [&](Page* page, const PagePart& part) {
        const std::uint64_t to = address + part.done;
        if (!can_share || !page->lies_in(part) || find(to / page_size)) return write(to, page->stored(part));
        slot_of(to / page_size) = page;
        ++page->holders;
        ++resident_;
    });
}

[[gnu::flatten]] void SparseMemory::clear(std::uint64_t address, std::size_t size) {
    for_each_stored(address, size, [&](Page*& slot, const PagePart& part) {
        if (slot->lies_in(part)) return release(slot);
        if (slot->size > part.offset) std::ranges::fill(own(slot, slot->size).stored(part), 0);
    });
}

}  // namespace twinbed
