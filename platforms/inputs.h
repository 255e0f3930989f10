#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

// The files that a scenario names. A sweep has to know them, to notice a change and to send them to a cluster.

namespace twinbed {

/// On a cluster's worker, the folder that stands for / and holds copies of the files.
inline constexpr const char* input_root_variable = "TWINBED_INPUT_ROOT";

/// Where the file is that a user has named relative to `folder`.
std::filesystem::path locate_input(const std::filesystem::path& folder, const std::filesystem::path& name);

/// All that has been located so far, whether it exists or not.
const std::set<std::filesystem::path>& located_inputs();

/// Throws InputError, which says what it is instead, unless it is a regular file that can be read.
std::int64_t size_of_input(const std::filesystem::path& file);

/// The bytes of a small file, which may also be a pipe. Throws InputError if it has more than `most`.
std::string read_small_input(const std::filesystem::path& file, std::int64_t most);

}  // namespace twinbed
