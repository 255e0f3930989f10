twinbed_layer(explore
  SOURCES
    calibrate/calibrate.cpp
    calibrate/files.cpp
    calibrate/fit.cpp
    calibrate/problem.cpp
    calibrate/sensitivity.cpp
    compare/compare.cpp
    compare/differences.cpp
    compare/distribution.cpp
    compare/side.cpp
    json.cpp
    measured/header.cpp
    measured/measurements.cpp
    measured/numbers.cpp
    measured/sheet.cpp
    runs/cluster.cpp
    runs/outcome.cpp
    runs/outline.cpp
    runs/runner.cpp
    statistics.cpp
    sweep/files.cpp
    sweep/goals.cpp
    sweep/journal.cpp
    sweep/plan.cpp
    sweep/plan_file.cpp
    sweep/points.cpp
    sweep/summary.cpp
    sweep/sweep.cpp
    sweep/table.cpp
    values.cpp
  USES tb
  LIBRARIES PkgConfig::NLOPT
)
# One unit reads the JSON library once. The time goes to the child runs, so this code needs little optimising.
set_target_properties(twinbed_explore PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(twinbed_explore PRIVATE -Og)
target_compile_definitions(twinbed_explore PRIVATE TWINBED_RELEASE="${PROJECT_VERSION}")
