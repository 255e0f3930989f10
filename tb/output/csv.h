#pragma once

#include "tb/output/result.h"

namespace twinbed {

/// Writes <name>.csv, with one row per sample. Throws OutputError.
void write_csv(const Result::Series& series, const std::filesystem::path& folder);

/// A cell that a spreadsheet shows as the text that it is, and never takes for a formula.
std::string csv_text(const std::string& text);

}  // namespace twinbed
