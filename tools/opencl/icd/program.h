#pragma once

#include "tools/opencl/icd/objects.h"
#include "tools/opencl/icd/runner.h"

namespace twinbed::opencl {

struct Program final : Handled<cl_program, CL_INVALID_PROGRAM> {
    /// Throws Error unless it has been built.
    const Image& executable() const {
        require(status == CL_BUILD_SUCCESS, CL_INVALID_PROGRAM_EXECUTABLE);
        return *image;
    }

    std::shared_ptr<Context> context;
    std::optional<std::string> source;
    std::optional<Image> image;
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    int kernels = 0;  ///< that have been made from it, and still exist
    Runner runner;
};

}  // namespace twinbed::opencl
