#pragma once

#include "tb/output/result.h"

namespace twinbed {

/// The text of result.json.
std::string to_json(const Result& result);

/// Reads back the status and the published figures of a result.json. Throws std::exception if it is not one.
Result read_comparisons(const std::filesystem::path& file);

}  // namespace twinbed
