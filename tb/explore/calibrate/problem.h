#pragma once

#include "tb/explore/measured/measurements.h"
#include "tb/explore/runs/runner.h"
#include "tb/output/progress.h"

namespace twinbed::explore {

using Vector = std::vector<double>;

/// A variable or parameter that is to be fitted. Its values are in the base unit.
struct Unknown {
    /// From KEY or KEY=FROM..TO. Throws InputError.
    Unknown(const std::string& written, const Outline& outline);

    /// The optimiser sees a place from 0 to 1 in the range, on a logarithmic scale if that starts above 0.
    double value_at(double place) const;
    double place_of(double value) const;

    /// The next value that is worth a run, below for -1 and above for 1. It stays inside the range.
    double beside(double value, int direction) const;

    /// Lets a range that the user has left open reach further. False if it cannot.
    bool widen();

    std::string text(double value) const;

    Outline::Setting setting;
    double start;
    double least;
    double most;
    bool has_given_range = false;
};

/// Measurements, and the twin that is to match them.
class Problem {
public:
    /// The rows that have the same settings, and so share one run.
    struct Case {
        int line;
        std::vector<Override> settings;
        bool held_out = false;
    };

    struct Observation {
        std::size_t case_index;
        int line;
        Figure measured;
        double scale;  ///< the metric's largest measurement, for one that is 0

        /// Nearly the relative error. Twice and half the measurement are equally far.
        double residual(std::optional<double> twin) const;
    };

    /// For each observation. It is empty where the twin measured nothing.
    using Predictions = std::vector<std::optional<double>>;

    /// Throws InputError.
    Problem(const CalibrateOptions& options, const Outline& outline);

    void use(Runner& runner) { runner_ = &runner; }

    /// For the scenario as it is. Throws InputError if that cannot give some observation, and Interrupted as all do.
    Predictions predict_as_given();
    Predictions predict(const Vector& values);

    /// Of the observations that are fitted, for each of several sets of values.
    std::vector<Vector> residuals(const std::vector<Vector>& candidates);

    std::vector<Unknown> unknowns;
    std::vector<Case> cases;
    std::vector<Observation> observations;
    Words notes;
    std::size_t runs = 0;

    void clear_progress() { progress_.clear(); }

private:
    void add_rows(const Measurements& measurements);
    void hold_out();
    Words arguments(const Case& one, const Vector& values) const;
    std::vector<Outcome> run(const std::vector<Words>& all);
    void refuse_wrong_units(const Predictions& twin) const;

    const CalibrateOptions& options_;
    Runner* runner_ = nullptr;
    Progress progress_;
    Words without_unit_;
    std::map<Vector, Vector> residuals_;
    double least_error_ = HUGE_VAL;
};

double sum_of_squares(const Vector& values);

/// Whether two sets of residuals differ by no more than the rounding of simulated times.
bool are_alike(const Vector& one, const Vector& other);

}  // namespace twinbed::explore
