#pragma once

#include "tb/explore/calibrate/problem.h"

namespace twinbed::explore {

/// The values with the least sum of squared residuals that could be found. Throws Interrupted.
Vector fit(Problem& problem);

/// How well the measurements pin down the values of a fit.
struct Sensitivity {
    Sensitivity(Problem& problem, const Vector& values);

    std::vector<std::optional<double>> margins;  ///< half of each value's 95% confidence interval, if it has one
    Words warnings;
};

}  // namespace twinbed::explore
