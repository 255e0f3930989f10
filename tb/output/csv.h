#pragma once

#include "tb/output/result.h"

namespace twinbed {

/// Writes <name>.csv, with one row per sample. Throws OutputError.
void write_csv(const Result::Series& series, const std::filesystem::path& folder);

}  // namespace twinbed
