#pragma once

#include "tb/workloads/mcu/elf_file.h"

namespace twinbed::mcu {

/// The sizes of a firmware's sections, summed as MLonMCU sums them.
struct Sizes {
    /// It counted fewer sections in 2024 than in 2026.
    Sizes(const ElfFile& file, bool as_in_2024);

    std::int64_t rom() const { return code + read_only + misc; }
    std::int64_t ram() const { return data + zero_init; }

    std::int64_t code = 0;
    std::int64_t read_only = 0;
    std::int64_t misc = 0;
    std::int64_t data = 0;
    std::int64_t zero_init = 0;
    std::vector<ElfFile::Section> uncounted;
};

}  // namespace twinbed::mcu
