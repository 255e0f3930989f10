#include "models/core/sparse_memory.h"

#include <algorithm>

namespace twinbed {
namespace {

template <class Byte, class Visit>
void for_each_page(std::uint64_t address, std::span<Byte> data, Visit visit) {
    while (!data.empty()) {
        const std::size_t offset = address % SparseMemory::page_size;
        const std::span part = data.first(std::min(data.size(), SparseMemory::page_size - offset));
        visit(address / SparseMemory::page_size, offset, part);
        address += part.size();
        data = data.subspan(part.size());
    }
}

}  // namespace

void SparseMemory::read(std::uint64_t address, std::span<std::uint8_t> data) const {
    for_each_page(address, data, [&](std::uint64_t number, std::size_t offset, std::span<std::uint8_t> part) {
        const auto page = pages_.find(number);
        if (page == pages_.end()) {
            std::ranges::fill(part, 0);
        } else {
            std::copy_n(page->second->data() + offset, part.size(), part.data());
        }
    });
}

void SparseMemory::write(std::uint64_t address, std::span<const std::uint8_t> data) {
    for_each_page(address, data, [&](std::uint64_t number, std::size_t offset, std::span<const std::uint8_t> part) {
        auto page = pages_.find(number);
        if (page == pages_.end()) {
            if (std::ranges::all_of(part, [](std::uint8_t byte) { return byte == 0; })) return;
            page = pages_.emplace(number, std::make_unique<Page>()).first;
        }
        std::copy_n(part.data(), part.size(), page->second->data() + offset);
    });
}

}  // namespace twinbed
