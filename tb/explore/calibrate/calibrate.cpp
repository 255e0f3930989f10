#include <fmt/core.h>

#include "tb/explore/calibrate/files.h"
#include "tb/os/temporary_folder.h"
#include "tb/output/files.h"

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
        const std::filesystem::path folder =
            make_output_folder(output.folder, options.scenario, calibration_files(problem, outline), output.overwrite);
        const Vector values = fit(problem);
        Calibration calibration{options, outline, problem, values, {problem, values}, before, problem.predict(values)};
        problem.clear_progress();
        judge_held_out(calibration);
        write_calibration(calibration, folder, output);
        return Status::passed;
    } catch (const Interrupted&) {
        problem.clear_progress();
        fmt::print(stderr, "Interrupted, before the fit was done.\n");
        return Status::interrupted;
    }
}

}  // namespace twinbed::explore
