#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tb/workloads/fio/iolog.h"
#include "tb/workloads/fio/job.h"
#include "tb/workloads/fio/job_options.h"
#include "tb/workloads/fio/layout.h"

namespace twinbed::fio {

/// Works out the files of a plan's jobs, and checks that they fit the drive together.
class JobFiles {
public:
    explicit JobFiles(std::int64_t device_size) : device_size_(device_size) {}

    /// Sets the job's files and largest_io, and the layout's stretches or iolog.
    void assign(const JobOptions& options, Job& job, Layout& layout);

private:
    void assign_stretches(const JobOptions& options, Job& job, Layout& layout) const;
    void assign_iolog(const JobOptions& options, Job& job, Layout& layout);
    std::int64_t whole_size(const JobOptions& options, const File& file) const;
    Stretch stretch_of(const JobOptions& options, const Job& job, const File& file, std::int64_t least_block) const;

    std::int64_t device_size_;
    std::map<std::string, std::int64_t> sizes_;  ///< of the regular files so far
    std::int64_t bytes_ = 0;
    std::int64_t uses_ = 0;
    std::map<std::string, std::shared_ptr<const Iolog>> iologs_;
};

}  // namespace twinbed::fio
