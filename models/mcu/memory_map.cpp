#include "models/mcu/memory_map.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/quantity.h"
#include "models/core/text.h"

namespace twinbed::mcu {

std::string Extent::text() const { return fmt::format("{:#x} to {:#x}", start, end() - 1); }

const std::vector<Layout>& layouts() {
    // ETISS has no CLINT, and its RAM covers the address at which others have theirs.
    constexpr std::uint32_t beside_accelerators = 0x7001'0000;
    static const std::vector<Layout> all{
        {"2024", {0, 8_MiB}, {0x0080'0000, 64_MiB}, beside_accelerators, true},
        {"2026", {0x0100'0000, 8_MiB}, {0x0180'0000, 64_MiB}, beside_accelerators, true},
        {"virt", {}, {0x8000'0000, 128_MiB}, 0x0200'0000, false},
    };
    return all;
}

const Layout& layout_of(const Program& program) {
    // The ROM of 2026 lies in the RAM of 2024, so the ROMs are asked first.
    for (const Extent Layout::*memory : {&Layout::rom, &Layout::ram}) {
        for (const Layout& layout : layouts()) {
            if ((layout.*memory).holds(program.entry, 1)) return layout;
        }
    }
    return layouts().front();
}

void MemoryMap::require_room(const Program& program) const {
    const auto require = [&](const Extent& wanted, const std::string& what) {
        std::int64_t covered = 0;
        for (const Region& region : regions)
            covered +=
                std::max<std::int64_t>(std::min(region.end(), wanted.end()) - std::max(region.start, wanted.start), 0);
        if (covered == wanted.size) return;
        std::vector<std::string> parts;
        for (const Region& region : regions) {
            if (region.size > 0) parts.push_back(fmt::format("{} at {}", region.name, region.text()));
        }
        throw InputError(
            fmt::format("{} lies outside the memory, which is {}; set the MCU's rom_start, rom_size, ram_start and "
                        "ram_size to what it was linked for",
                        what, join(parts, " and ")));
    };
    for (const Program::Segment& segment : program.segments) {
        const Extent extent{segment.address, segment.size};
        require(extent, "its segment at " + extent.text());
    }
    require({program.entry, 2}, fmt::format("its entry point, {:#x},", program.entry));
}

}  // namespace twinbed::mcu
