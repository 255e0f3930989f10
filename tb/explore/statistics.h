#pragma once

#include <cstddef>
#include <optional>

namespace twinbed::explore {

/// The factor from a standard error to half of a 95% confidence interval, by Student's distribution.
double student_95(std::size_t degrees_of_freedom);

/// The mean of some samples. That of equal samples is exactly their value.
class Estimate {
public:
    void add(double sample);
    double mean() const { return mean_; }

    /// Half of the mean's 95% confidence interval, which one sample cannot tell.
    std::optional<double> margin() const;

private:
    std::size_t count_ = 0;
    double mean_ = 0;
    double squares_ = 0;  // of the distances from the mean
};

}  // namespace twinbed::explore
