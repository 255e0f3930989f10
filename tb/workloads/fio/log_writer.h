#pragma once

#include "tb/output/files.h"
#include "tb/workloads/fio/job.h"

namespace twinbed::fio {

/// Writes what a job issues as an iolog of version 3, which fio and the twin can replay.
class LogWriter : Pinned {
public:
    /// Both throw OutputError.
    LogWriter(const std::filesystem::path& path, const Job& job);
    void close();

    /// `time` is since the job's start.
    void add(Time time, const Io& io);

private:
    void add_for_each_file(const char* action);

    OutputFile file_;
    const Job& job_;
    std::int64_t microseconds_ = 0;
};

}  // namespace twinbed::fio
