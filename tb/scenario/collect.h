#pragma once

#include "platforms/platform.h"
#include "tb/output/result.h"

namespace twinbed {

class Steps;

/// Ends the models' run, and reads everything that they and the workloads have declared into the result.
void collect(const Platform& platform, const Steps& steps, Result& result);

/// What expectations can name besides metrics: counters, frames.*, and findings.<code>.
std::map<std::string, std::int64_t> collect_numbers(const Platform& platform);

/// Only the counters and findings, which can also be read during the run.
void collect_so_far(const Platform& platform, Result& result);

}  // namespace twinbed
