#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/mcu/program.h"

namespace twinbed::mcu {

/// Addresses that follow each other.
struct Extent {
    std::uint32_t start = 0;
    std::int64_t size = 0;

    std::int64_t end() const { return start + size; }
    bool holds(std::int64_t address, std::int64_t length) const {
        return address >= start && address + length <= end();
    }
    bool overlaps(std::int64_t address, std::int64_t length) const {
        return address < end() && start < address + length;
    }

    /// Such as "0x800000 to 0x47fffff".
    std::string text() const;
};

struct Region : Extent {
    std::string name;
    bool writable = false;
    int wait = 0;  ///< cycles added to each fetch, load and store
};

/// Where a family of firmware expects things to be.
struct Layout {
    std::string name;
    Extent rom;
    Extent ram;
    std::uint32_t clint;
    bool has_logger;
};

const std::vector<Layout>& layouts();

/// The layout for which a program was most likely linked.
const Layout& layout_of(const Program& program);

struct MemoryMap {
    std::string layout;
    std::vector<Region> regions;  ///< the ROM and the RAM first, even if they are empty
    std::uint32_t clint = 0;
    bool has_logger = false;

    /// Throws InputError for a segment or an entry point that lies outside the memory.
    void require_room(const Program& program) const;
};

}  // namespace twinbed::mcu
