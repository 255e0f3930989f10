#include "models/core/sparse_memory.h"

#include <algorithm>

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

/// The bytes of a part that are really stored. The rest are zeros.
std::span<std::uint8_t> stored(std::vector<std::uint8_t>* page, const PagePart& part) {
    if (!page || page->size() <= part.offset) return {};
    return {page->data() + part.offset, std::min(part.size, page->size() - part.offset)};
}

}  // namespace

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
    return !table || (*table)[number % table_size].empty() ? nullptr : &(*table)[number % table_size];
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
                if (Page& page = (*table)[part.page % table_size]; !page.empty()) visit(page, part);
            });
        }
        done += length;
    }
}

SparseMemory::Page& SparseMemory::add(std::uint64_t number) {
    Table* table = find_table(number / table_size);
    Page& page = (table ? *table : tables_[number / table_size])[number % table_size];
    ++resident_;
    if (spare_.empty()) return page;
    page.swap(spare_.back());
    spare_.pop_back();
    if (spare_.empty()) return page;
    // The next one has probably left the cache, and will soon be written.
    constexpr std::size_t cache_line = 64;
    for (std::size_t at = 0; at < spare_.back().capacity(); at += cache_line)
        __builtin_prefetch(spare_.back().data() + at, 1);
    return page;
}

void SparseMemory::release(Page& page) {
    // A ring frees and fills pages all the time. Kept ones need no allocation.
    constexpr std::size_t most_spare = 16'384;
    --resident_;
    Page freed = std::move(page);
    page.clear();
    freed.clear();
    if (spare_.size() < most_spare) spare_.push_back(std::move(freed));
}

void SparseMemory::read(std::uint64_t address, std::span<std::uint8_t> data) const {
    for_each_page(address, data.size(), [&](const PagePart& part) {
        const std::span bytes = stored(find(part.page), part);
        std::fill_n(std::copy_n(bytes.data(), bytes.size(), data.data() + part.done), part.size - bytes.size(), 0);
    });
}

[[gnu::flatten]] void SparseMemory::write(std::uint64_t address, std::span<const std::uint8_t> data) {
    for_each_page(address, data.size(), [&](const PagePart& part) {
        const std::span bytes = data.subspan(part.done, part.size);
        Page* found = find(part.page);
        if (!found && std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; })) return;
        Page& page = found ? *found : add(part.page);
        if (part.offset > 0 || found) page.reserve(page_size);
        if (page.size() < part.offset) page.resize(part.offset);
        const std::span replaced = stored(&page, part);
        std::copy_n(bytes.data(), replaced.size(), replaced.data());
        page.insert(page.end(), bytes.data() + replaced.size(), bytes.data() + bytes.size());
    });
}

void SparseMemory::copy(std::uint64_t address, const SparseMemory& source, std::uint64_t source_address,
                        std::size_t size) {
    clear(address, size);
    source.for_each_stored(source_address, size,
                           [&](Page& page, const PagePart& part) { write(address + part.done, stored(&page, part)); });
}

[[gnu::flatten]] void SparseMemory::clear(std::uint64_t address, std::size_t size) {
    for_each_stored(address, size, [&](Page& page, const PagePart& part) {
        if (part.offset == 0 && part.size >= page.size()) return release(page);
        std::ranges::fill(stored(&page, part), 0);
    });
}

}  // namespace twinbed
