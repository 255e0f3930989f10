#pragma once

#include <functional>

#include "tb/output/result.h"
#include "tb/scenario/scenario.h"

// What the command line calls. All throw InputError or OutputError. docs/exploring.md is the manual.

namespace twinbed {
class Testbench;
}

namespace twinbed::explore {

struct Output {
    std::string folder;
    bool overwrite = false;
    bool json = false;
    std::function<void(const std::string&)> print;
};

/// Where runs happen, and what each may take.
struct Workers {
    std::size_t jobs = 0;  ///< 0 is one for each core
    std::string dask;
    std::string timeout;
    std::string memory;
};

/// How to read a file of measurements.
struct Reading {
    std::vector<std::string> columns;  ///< each is TITLE=NAME
    std::string decimal;
};

struct SweepOptions {
    std::string scenario;
    std::vector<Override> overrides;
    Node request;  ///< the options that a scenario can also have under `sweep`, in that form
    bool exact = false;
    bool resume = false;
    bool retry = false;
};

struct CalibrateOptions {
    std::string scenario;
    std::vector<Override> overrides;
    std::string measured;
    std::vector<std::string> fit;
    std::string holdout = "20%";
    Reading reading;
};

struct CompareOptions {
    std::string first;
    std::string second;
    std::vector<std::string> tolerances;
    std::vector<std::string> only;
    std::vector<std::string> ignore;
    Reading reading;
    bool no_report = false;
};

Status sweep(const SweepOptions& options, const Workers& workers, const Output& output);
Status calibrate(const CalibrateOptions& options, const Workers& workers, const Output& output);
Status compare(const CompareOptions& options, const Output& output);

/// Checks what a scenario has under `sweep`, unless that is inherited or settings may have changed its meaning.
void check_sweep(const std::string& scenario, const std::vector<Override>& overrides);

/// What can be set and what is measured, as JSON.
std::string outline_json(const Testbench& testbench);

/// A cluster's worker calls this for one run. Takes and returns JSON.
std::string run_for_cluster(const std::string& job);

}  // namespace twinbed::explore
