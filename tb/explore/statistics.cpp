#include "tb/explore/statistics.h"

#include <cmath>
#include <map>
#include <numbers>

namespace twinbed::explore {
namespace {

/// The chance that |t| is below sqrt(degrees) * tan(angle). The series is finite for whole degrees.
double student_within(double angle, std::size_t degrees) {
    const bool odd = degrees % 2 == 1;
    const double cosine = std::cos(angle);
    double term = odd ? cosine : 1;
    double sum = 0;
    for (std::size_t power = odd ? 1 : 0; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
    }
    return odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

}  // namespace

double student_95(std::size_t degrees_of_freedom) {
    static std::map<std::size_t, double> known;
    const auto [entry, is_new] = known.try_emplace(degrees_of_freedom);
    if (!is_new) return entry->second;
    double low = 0;
    double high = std::numbers::pi / 2;
    for (int step = 0; step < 60; ++step) {
        const double middle = (low + high) / 2;
        (student_within(middle, degrees_of_freedom) < 0.95 ? low : high) = middle;
    }
    return entry->second = std::sqrt(degrees_of_freedom) * std::tan(low);
}

void Estimate::add(double sample) {
    const double before = sample - mean_;
    mean_ += before / static_cast<double>(++count_);
    squares_ += before * (sample - mean_);
}

std::optional<double> Estimate::margin() const {
    if (count_ < 2) return std::nullopt;
    const auto count = static_cast<double>(count_);
    return student_95(count_ - 1) * std::sqrt(squares_ / (count - 1) / count);
}

}  // namespace twinbed::explore
