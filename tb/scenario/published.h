#pragma once

#include "tb/output/result.h"
#include "tb/scenario/scenario.h"
#include "tb/workloads/workload.h"

namespace twinbed {

/// Checks every figure, and returns those that apply to this run. Throws InputError.
std::vector<Result::Comparison> read_published(const std::vector<PublishedFigure>& figures,
                                               const std::vector<Metric*>& metrics);

/// Puts the twin's value beside each figure.
std::vector<Result::Comparison> compare_published(std::vector<Result::Comparison> figures, const Result& result);

}  // namespace twinbed
