#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "models/core/scope.h"

namespace twinbed {

/// A 64-bit address space that reads as zeros. Only pages that were given non-zero data cost RAM. A copy shares
/// whole pages with its source, until either side writes to them.
class SparseMemory : Pinned {
public:
    static constexpr std::size_t page_size = 4096;

    ~SparseMemory();

    void read(std::uint64_t address, std::span<std::uint8_t> data) const;
    void write(std::uint64_t address, std::span<const std::uint8_t> data);

    /// Copies from another memory, or from other pages of this one. Zeros cost next to nothing, and so do pages
    /// whose bytes keep their place in the page.
    void copy(std::uint64_t address, const SparseMemory& source, std::uint64_t source_address, std::size_t size);

    /// Makes a range zeros again, which frees the pages inside it.
    void clear(std::uint64_t address, std::size_t size);

    std::size_t resident_pages() const { return resident_; }

private:
    struct Page;
    static constexpr std::size_t table_size = 256;
    using Table = std::array<Page*, table_size>;

    /// Both are null if there is no data.
    Table* find_table(std::uint64_t number) const;
    Page* find(std::uint64_t number) const;
    template <class Visit>
    void for_each_stored(std::uint64_t address, std::size_t size, Visit visit) const;
    Page*& slot_of(std::uint64_t number);
    Page* make_page(std::size_t capacity);
    Page& own(Page*& slot, std::size_t capacity);
    void release(Page*& slot);

    mutable std::unordered_map<std::uint64_t, Table> tables_;
    mutable std::array<std::pair<std::uint64_t, Table*>, 64> recent_{};  // spares most look-ups
    std::vector<Page*> spare_;
    std::size_t resident_ = 0;
};

template <class T>
std::span<std::uint8_t> bytes_of(std::span<T> values) {
    return {reinterpret_cast<std::uint8_t*>(values.data()), values.size_bytes()};
}

template <class T>
std::span<const std::uint8_t> bytes_of(std::span<const T> values) {
    return {reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()};
}

}  // namespace twinbed
