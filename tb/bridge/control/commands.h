#pragma once

#include "tb/output/recorder.h"
#include "tb/output/result.h"
#include "tb/workloads/workload.h"

namespace twinbed::control {

/// What a client can ask of a twin, but not of a card.
class Commands {
public:
    explicit Commands(Lab& lab) : lab_(lab) {}

    /// `still` is whether nothing is left that could happen. Throws InputError.
    std::string run(const std::string& text, bool still);

    /// Whether the last command's reply depends on what this run writes, and where.
    bool concerned_files() const { return concerned_files_; }
    void count_access() { ++accesses_; }
    bool asked_to_stop() const { return asked_to_stop_; }

    /// Ends a trace that is still going on. Throws OutputError.
    std::vector<std::string> stop_trace();

private:
    void start_trace(const RecordOptions& options);

    Lab& lab_;
    bool asked_to_stop_ = false;
    bool concerned_files_ = false;
    std::int64_t accesses_ = 0;
    std::unique_ptr<Recorder> trace_;
    std::filesystem::path trace_folder_;
};

/// The findings in the reply to the command of that name. None if it cannot be read.
std::vector<Result::Finding> read_findings(const std::string& reply);

/// The stall in the reply to `status`, if there is one that no frame can end.
std::optional<std::string> read_stall(const std::string& reply);

}  // namespace twinbed::control
