#include "tb/workloads/mcu/sizes.h"

#include <algorithm>

#include "models/core/text.h"

namespace twinbed::mcu {
namespace {

struct SizeColumn {
    std::int64_t Sizes::*sum;
    std::vector<std::string> always;
    std::vector<std::string> since_2026;
};

const std::vector<SizeColumn> size_columns{
    {&Sizes::code, {".text*"}, {"*.text", "text"}},
    {&Sizes::read_only, {".rodata", ".srodata*"}, {"*.rodata", "rodata"}},
    {&Sizes::misc,
     {".vectors", ".init_array"},
     {".init_array*", ".fini_array", ".init", ".fini", ".eh_frame", ".eh_frame_hdr"}},
    {&Sizes::data, {".data", ".sdata*"}, {"*.data"}},
    {&Sizes::zero_init, {".bss", ".sbss", ".shbss"}, {".bss*", ".sbss*", "*.bss", "bss", "noinit"}},
};

}  // namespace

Sizes::Sizes(const ElfFile& file, bool as_in_2024) {
    for (const ElfFile::Section& section : file.sections) {
        const auto matches = [&](const std::string& pattern) { return glob_matches(pattern, section.name); };
        const auto column = std::ranges::find_if(size_columns, [&](const SizeColumn& one) {
            return std::ranges::any_of(one.always, matches) ||
                   (!as_in_2024 && std::ranges::any_of(one.since_2026, matches));
        });
        if (column != size_columns.end()) {
            this->*column->sum += section.size;
        } else if (section.size > 0) {
            uncounted.push_back(section);
        }
    }
}

}  // namespace twinbed::mcu
