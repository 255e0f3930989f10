#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace twinbed::mcu {

/// Firmware, ready to be loaded.
struct Program {
    struct Segment {
        std::uint32_t address = 0;
        std::int64_t size = 0;  ///< what its bytes do not fill is zeros
        std::vector<std::uint8_t> bytes{};
    };

    struct Function {
        std::uint32_t start = 0;
        std::int64_t end = 0;
        std::string name;
    };

    std::uint32_t entry = 0;
    std::vector<Segment> segments;
    std::vector<Function> functions;  ///< in order, and apart
    std::optional<std::uint32_t> tohost;
    std::optional<std::uint32_t> fromhost;
    std::optional<std::uint32_t> heap_start;

    /// Null if the address is in none.
    const Function* function_at(std::uint32_t address) const;

    /// The next address above this one at which a function begins or ends.
    std::int64_t next_boundary(std::uint32_t address) const;

    /// Such as "0x1a4 in main".
    std::string describe(std::uint32_t address) const;
};

}  // namespace twinbed::mcu
