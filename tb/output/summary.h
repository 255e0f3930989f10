#pragma once

#include "tb/output/result.h"

namespace twinbed {

/// The result as a person reads it in a terminal.
std::string summarise(const Result& result);

/// "ok", "known miss" or "MISS".
std::string verdict_of(const Result::Comparison& figure);

}  // namespace twinbed
