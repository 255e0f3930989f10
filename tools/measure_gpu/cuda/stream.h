#pragma once

#include <functional>

#include "models/blas/cuda/runtime.h"

namespace twinbed::measure_gpu {

/// A CUDA stream with a stopwatch.
class Stream {
public:
    Stream();

    cudaStream_t get() const { return stream_.get(); }

    /// Throws if any launch or any of the work has failed.
    void wait() const;

    /// The seconds per call between two events, with `calls` calls of `enqueue` between them.
    double time_each(int calls, const std::function<void()>& enqueue) const;

private:
    using Event = cuda::Owned<CUevent_st, cudaEventDestroy>;
    static Event make_event();

    cuda::Owned<CUstream_st, cudaStreamDestroy> stream_;
    Event start_ = make_event();
    Event end_ = make_event();
};

}  // namespace twinbed::measure_gpu
