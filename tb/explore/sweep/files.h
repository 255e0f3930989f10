#pragma once

#include "tb/explore/sweep/table.h"

namespace twinbed::explore {

inline constexpr const char* table_file_name = "table.json";

/// Writes sweep.csv, table.json, report.html and perhaps runs.csv, and returns their names. Throws OutputError.
Words write_sweep_files(const SweepTable& table, const std::filesystem::path& folder);

/// For the terminal.
std::string summarise_sweep(const SweepTable& table);

}  // namespace twinbed::explore
