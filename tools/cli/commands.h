#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tb/output/recorder.h"
#include "tb/output/result.h"
#include "tb/scenario/scenario.h"

// Each command returns the program's exit status, or throws InputError or OutputError.

namespace twinbed {

namespace exit_status {
inline constexpr int passed = 0, failed = 1, bad_input = 2, interrupted = 130;
}

inline int exit_status_for(Status status) {
    if (status == Status::interrupted) return exit_status::interrupted;
    return status == Status::passed ? exit_status::passed : exit_status::failed;
}

struct RunOptions {
    std::string scenario;
    std::vector<Override> overrides;
    std::string out;
    bool overwrite = false;
    bool json = false;
    bool exact = false;
    std::optional<int> debug_port;
    RecordOptions record;
    bool record_bridges = false;
    bool no_report = false;
    bool is_child = false;  ///< of a sweep, a calibration or validate
};

struct ServeOptions {
    std::string listen;
    std::string time;
    std::string settle;
    std::string token_file;
};

int run_command(const RunOptions& options);
int serve_command(const RunOptions& options, const ServeOptions& serve);
int replay_command(const RunOptions& options);

/// These two become the Python package's launcher, and the compiler of OpenCL kernels.
int python_command(std::vector<std::string> arguments);
int aoc_command(std::vector<std::string> arguments);
int opencl_command(const RunOptions& options, std::vector<std::string> program);

/// Serves an ICD that was loaded without `twinbed opencl`. It prints the address and the token, and ends with its
/// input.
int lend_twin_command(RunOptions options);

/// With `outline`, prints what can be set and what is measured, as JSON.
int check_command(const std::string& file, const std::vector<Override>& overrides, bool outline);
int list_command();

/// The names of all shipped files; and with them all else that `describe` takes.
std::vector<std::string> all_file_names();
std::vector<std::string> all_names();
int describe_command(const std::string& name, const std::vector<Override>& overrides);
int reference_command();
int new_command(const std::string& name, const std::string& file);
int schema_command();
int completion_command(const std::string& shell);
enum class Layout { text, json, markdown };
int validate_command(const std::string& pattern, bool exact, Layout layout);

/// Writes to standard output. A closed pipe is no error, because the results are in their files.
void print(const std::string& text);

/// Says what went wrong, and returns the exit status for it.
int complain(const std::exception& error);

}  // namespace twinbed
