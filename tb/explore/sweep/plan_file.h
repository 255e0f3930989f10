#pragma once

#include "tb/explore/sweep/plan.h"

namespace twinbed::explore {

inline constexpr const char* plan_file_name = "sweep.json";

void write_plan(const Plan& plan, const std::filesystem::path& folder);

/// Throws InputError.
Plan read_plan(const std::filesystem::path& folder);

bool have_same_runs(const Plan& a, const Plan& b);

Json question_json(const Question& question);

}  // namespace twinbed::explore
