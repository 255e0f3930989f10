#include <numeric>
#include <set>

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/explore/calibrate/fit.h"
#include "tb/explore/statistics.h"

namespace twinbed::explore {
namespace {

using Matrix = std::vector<Vector>;

/// How the residuals answer a small change of one value.
struct Effect {
    Vector direction;  ///< of length 1, or all 0
    double length;     ///< of the residuals' change
    double step;       ///< of the value
};

std::vector<Effect> effects_at(Problem& problem, const Vector& values) {
    std::vector<Vector> candidates;
    for (std::size_t index = 0; index < values.size(); ++index) {
        for (const int direction : {-1, 1})
            candidates.emplace_back(values)[index] = problem.unknowns[index].beside(values[index], direction);
    }
    const std::vector<Vector> residuals = problem.residuals(candidates);
    std::vector<Effect> effects;
    for (std::size_t index = 0; index < values.size(); ++index) {
        Vector change = residuals[2 * index + 1];
        std::ranges::transform(change, residuals[2 * index], change.begin(), std::minus());
        const double length =
            are_alike(residuals[2 * index], residuals[2 * index + 1]) ? 0 : std::sqrt(sum_of_squares(change));
        for (double& part : change) part = length > 0 ? part / length : 0;
        effects.push_back({change, length, candidates[2 * index + 1][index] - candidates[2 * index][index]});
    }
    return effects;
}

/// The inverse of the directions' scalar products. Its diagonal tells how many times larger each value's variance is
/// than it would be if the others were known.
Matrix inflation_of(const std::vector<Effect>& effects) {
    constexpr double ridge = 1e-9;  // keeps it finite for effects that are the very same
    Matrix matrix;
    for (const Effect& one : effects) {
        Vector& row = matrix.emplace_back();
        for (const Effect& other : effects) {
            const double product =
                std::inner_product(one.direction.begin(), one.direction.end(), other.direction.begin(), 0.0);
            row.push_back(&one == &other ? 1 + ridge : product);
        }
    }
    // Gauss-Jordan in place. A positive definite matrix needs no pivoting.
    for (std::size_t pivot = 0; pivot < matrix.size(); ++pivot) {
        const double divisor = std::exchange(matrix[pivot][pivot], 1);
        for (double& cell : matrix[pivot]) cell /= divisor;
        for (Vector& row : matrix) {
            if (&row == &matrix[pivot]) continue;
            const double factor = std::exchange(row[pivot], 0);
            for (std::size_t column = 0; column < row.size(); ++column) row[column] -= factor * matrix[pivot][column];
        }
    }
    return matrix;
}

/// The names of those that can stand in for one unknown, with its own. Empty if the data can tell it from all others.
Words confounded_with(std::size_t index, const Matrix& inflation, const Problem& problem) {
    constexpr double most_inflation = 100;  // for two, a correlation of 0.995
    constexpr double least_correlation = 0.7;
    Words names;
    if (inflation[index][index] < most_inflation) return names;
    for (std::size_t other = 0; other < inflation.size(); ++other) {
        const double correlation =
            inflation[index][other] / std::sqrt(inflation[index][index] * inflation[other][other]);
        if (std::abs(correlation) > least_correlation) names.push_back(problem.unknowns[other].setting.name);
    }
    return names.size() > 1 ? names : Words{};
}

}  // namespace

Sensitivity::Sensitivity(Problem& problem, const Vector& values) : margins(values.size()) {
    constexpr double loose = 0.25;
    const std::vector<Effect> effects = effects_at(problem, values);
    const Matrix inflation = inflation_of(effects);
    const Vector residuals = problem.residuals({values}).front();
    const std::size_t spare = residuals.size() - std::min(residuals.size(), values.size());
    std::set<Words> told;
    for (std::size_t index = 0; index < values.size(); ++index) {
        const Unknown& unknown = problem.unknowns[index];
        const std::string& name = unknown.setting.name;
        Words group = confounded_with(index, inflation, problem);
        if (effects[index].length == 0) {
            warnings.push_back(name +
                               " has no effect on these measurements near this value, so they cannot tell what it is.");
        } else if (!group.empty()) {
            if (!told.insert(group).second) continue;
            const std::string last = group.back();
            group.pop_back();
            warnings.push_back(
                fmt::format("The data cannot tell {} and {} apart: a change of one can be made up for by another. Fit "
                            "only one of them, or add measurements in which they act differently.",
                            join(group, ", "), last));
        } else if (values[index] == unknown.least || values[index] == unknown.most) {
            warnings.push_back(fmt::format(
                "{} is at an end of its range, {}..{}. Widen that with --fit {}=FROM..TO, or fit another key.", name,
                unknown.text(unknown.least), unknown.text(unknown.most), name));
        } else if (spare > 0) {
            const double variance = sum_of_squares(residuals) / static_cast<double>(spare) * inflation[index][index];
            margins[index] = student_95(spare) * std::sqrt(variance) * effects[index].step / effects[index].length;
            if (*margins[index] > loose * std::abs(values[index]))
                warnings.push_back(name + " is known only loosely. Add measurements that depend more on it.");
        }
    }
}

}  // namespace twinbed::explore
