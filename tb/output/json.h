#pragma once

#include "tb/output/result.h"

namespace twinbed {

/// The text of result.json.
std::string to_json(const Result& result);

/// One figure that `validate` has replayed.
struct ValidatedFigure {
    std::string scenario;
    Node when;
    std::string label;  ///< the variables that tell it from the others of its scenario
    Result::Comparison figure;
};

std::string to_json(const std::vector<ValidatedFigure>& figures);

/// Reads back the published figures of a result.json. Throws std::exception if it is not one.
std::vector<Result::Comparison> read_comparisons(const std::filesystem::path& file);

/// The scenario that a result.json is of.
std::string read_scenario_name(const std::filesystem::path& file);

/// The keys under which a result.json and the text of another say different things of their runs.
std::vector<std::string> list_differences(const std::filesystem::path& file, const std::string& other);
/// The names of the files that belong to a result.json. None if it cannot be read.
std::vector<std::string> read_file_names(const std::filesystem::path& file);

}  // namespace twinbed
