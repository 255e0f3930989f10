#pragma once

#include "tb/workloads/gpu/runtime.h"
#include "tb/workloads/workload.h"

namespace twinbed::gpu {

/// A step that drives one GPU from a thread of its own.
class GpuStep : public Measurement {
public:
    using Measurement::Measurement;

protected:
    /// For prepare(). `name` is the thread's.
    void attach(const std::string& name);

    Thread& thread() { return *thread_; }
    Runtime& runtime() { return *runtime_; }
    host::Machine& machine() { return thread_->machine(); }

    Param<std::string> gpu_name{this, "gpu", "gpu", "The GPU"};
    Param<std::string> stream_name{this, "stream", "", "A name for the stream, if steps are to share one"};
    Gpu* gpu = nullptr;

private:
    std::unique_ptr<Thread> thread_;
    std::unique_ptr<Runtime> runtime_;
};

}  // namespace twinbed::gpu
