#pragma once

#include <optional>

#include "tools/opencl/icd/files.h"
#include "tools/opencl/icd/image.h"

namespace twinbed::opencl {

/// The process in which one program's kernels run. It starts when it is needed, and again after a fault.
class Runner {
public:
    Runner() = default;
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;
    ~Runner() { stop(); }

    Outcome run(const Image& image, const Job& job);
    void stop();

private:
    std::optional<Descriptor> socket_;
    pid_t child_ = 0;
};

/// The seconds for which a kernel may compute.
std::uint32_t time_limit();

/// A sentence on why a run has not ended well.
std::string explain(const Image::Kernel& kernel, const Job& job, const Outcome& outcome);

}  // namespace twinbed::opencl
