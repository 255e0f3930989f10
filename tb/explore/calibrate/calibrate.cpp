#include <fmt/core.h>

#include "tb/explore/calibrate/files.h"
#include "tb/os/temporary_folder.h"

namespace twinbed::explore {
namespace {

void judge_held_out(Calibration& calibration) {
    constexpr double poor = 0.1;
    const std::optional<double> before = calibration.error(calibration.before, true);
    const std::optional<double> after = calibration.error(calibration.after, true);
    Words& warnings = calibration.sensitivity.warnings;
    if (!before) {
        warnings.emplace_back(
            "No rows were held out, so nothing shows that the fit also predicts. That takes two more "
            "different settings than there are keys to fit.");
    } else if (!after || *after > *before) {
        warnings.emplace_back(
            "The fit is worse than the start on the rows that were held out. Do not trust it beyond its own rows.");
    }
    if (calibration.error(calibration.after, false).value_or(1) > poor)
        warnings.emplace_back(
            "The twin is still far from the measurements. The report shows where; another key may be the cause.");
}

/// A new preset holds only its own keys, and a device's extends the one that it started from.
void refuse_to_replace_inputs(const Outline& outline, const OutputFolder& folder, const Words& files) {
    for (const std::string& input : outline.files) {
        for (const std::string& file : files) {
            if (std::error_code missing; !std::filesystem::equivalent(input, folder.path() / file, missing)) continue;
            throw InputError(
                fmt::format("the fit starts from {}, and would replace it; choose another folder with --out", input));
        }
    }
}

}  // namespace

Status calibrate(const CalibrateOptions& options, const Workers& workers, const Output& output) {
    const Terms terms{read_limits(workers), {}};
    const Outline outline(run_arguments(options.scenario, options.overrides));
    Problem problem(options, outline);
    const TemporaryFolder scratch;
    const std::unique_ptr<Runner> runner = workers.dask.empty()
                                               ? run_here(scratch.path(), workers.jobs, terms)
                                               : run_on_cluster(workers, terms, outline, outline.files);
    problem.use(*runner);
    try {
        const Problem::Predictions before = problem.predict_as_given();
        const Words files = calibration_files(problem, outline);
        OutputFolder folder(output.folder, options.scenario, files, output.overwrite);
        refuse_to_replace_inputs(outline, folder, files);
        const Vector values = fit(problem);
        Calibration calibration{options, outline, problem, values, {problem, values}, before, problem.predict(values)};
        problem.clear_progress();
        judge_held_out(calibration);
        write_calibration(calibration, folder, output);
        return Status::passed;
    } catch (const Interrupted&) {
        problem.clear_progress();
        say("Interrupted, before the fit was done.\n");
        return Status::interrupted;
    }
}

}  // namespace twinbed::explore
