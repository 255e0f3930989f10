#pragma once

#include <filesystem>

#include "models/mcu/program.h"

namespace twinbed::mcu {

struct ElfFile {
    struct Section {
        std::string name;
        std::int64_t size;
    };

    Program program;
    std::vector<Section> sections;  ///< that take up memory
};

/// Throws InputError, which names the file, unless it is a whole executable for RV32.
ElfFile read_elf(const std::filesystem::path& path);

}  // namespace twinbed::mcu
