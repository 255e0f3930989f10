#pragma once

#include <filesystem>
#include <optional>

#include <nlohmann/json.hpp>

#include "models/core/quantity.h"

// This header is slow to compile. Outside tb/explore/, include only commands.h.

namespace twinbed::explore {

using Json = nlohmann::ordered_json;
using Words = std::vector<std::string>;

/// The version of every file that the commands of this folder write.
inline constexpr int stored_format = 1;

/// Leaves out the top-level keys in `skipped`. The result is no object if the file is missing or damaged.
Json read_json(const std::filesystem::path& file, const Words& skipped = {});

/// The result is no object if the text is damaged or nested too deep.
Json parse_stored(std::string_view text);

/// Throws InputError for a file that is damaged, past the limits or of a later format.
Json read_stored(const std::filesystem::path& file);

/// On one line, unless it is to be indented.
std::string dump(const Json& json, int indent = -1);

/// dump() replaces what is not UTF-8, such as a file's name in Latin-1. The first of these stores it so that the second
/// brings it back.
Json keeping_bytes(const Json& json);
Json with_kept_bytes(const Json& json);

/// A whole number has no fraction, and a missing one is null.
Json json_number(std::optional<double> value);

Unit unit_with_symbol(const std::string& symbol);

/// Stays the same between releases and computers, unlike std::hash.
std::string digest(std::istream&& bytes);

}  // namespace twinbed::explore
