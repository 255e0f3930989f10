#pragma once

#include "tb/explore/calibrate/fit.h"
#include "tb/output/folder.h"

namespace twinbed::explore {

/// A finished fit.
struct Calibration {
    /// The root of the mean square of the relative errors, for the cases that were held out or for the others.
    std::optional<double> error(const Problem::Predictions& twin, bool held_out) const;

    const CalibrateOptions& options;
    const Outline& outline;
    const Problem& problem;
    Vector values;
    Sensitivity sensitivity;
    Problem::Predictions before;
    Problem::Predictions after;
};

/// The names of the files that a calibration may write.
Words calibration_files(const Problem& problem, const Outline& outline);

/// Writes the presets, calibration.json and report.html, and prints the result. Throws OutputError.
void write_calibration(const Calibration& calibration, OutputFolder& folder, const Output& output);

}  // namespace twinbed::explore
