#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>

namespace twinbed {

/// A 64-bit address space that reads as zeros. Only pages that were given non-zero data cost RAM.
class SparseMemory {
public:
    static constexpr std::size_t page_size = 4096;

    void read(std::uint64_t address, std::span<std::uint8_t> data) const;
    void write(std::uint64_t address, std::span<const std::uint8_t> data);
    std::size_t resident_pages() const { return pages_.size(); }

private:
    using Page = std::array<std::uint8_t, page_size>;
    std::unordered_map<std::uint64_t, std::unique_ptr<Page>> pages_;
};

}  // namespace twinbed
