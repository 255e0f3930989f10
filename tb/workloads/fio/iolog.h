#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "models/core/time.h"
#include "tb/workloads/fio/job.h"

namespace twinbed::fio {

inline constexpr std::int64_t largest_block = std::int64_t{1} << 30;
inline constexpr int most_job_files = 65'536;
inline constexpr std::size_t longest_file_name = 1024;

/// A recorded list of I/Os.
struct Iolog {
    struct Entry {
        Time due;
        std::int64_t offset;
        std::int32_t length;
        std::uint16_t file;
        std::uint8_t kind;  ///< an Io::Kind
    };

    std::vector<File> files;
    std::vector<Entry> entries;
    std::int64_t largest_io = 0;
    unsigned kinds = 0;  ///< a bit for each Io::Kind that occurs
    int first_wait = 0;  ///< its line
};

/// Reads version 2 or 3.
Iolog read_iolog(const std::filesystem::path& file, std::int64_t device_size);

/// Throws if the line is five integers.
void refuse_mqsim_line(std::string_view line);

/// Whether a file's name means a whole drive.
bool names_device(std::string_view name);

}  // namespace twinbed::fio
