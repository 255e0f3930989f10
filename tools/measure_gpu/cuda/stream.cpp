#include "tools/measure_gpu/cuda/stream.h"

namespace twinbed::measure_gpu {

Stream::Stream() {
    cudaStream_t stream = nullptr;
    cuda::check(cudaStreamCreate(&stream), "create a stream");
    stream_.reset(stream);
}

Stream::Event Stream::make_event() {
    cudaEvent_t event = nullptr;
    cuda::check(cudaEventCreate(&event), "create an event");
    return Event(event);
}

void Stream::wait() const {
    cuda::check(cudaStreamSynchronize(get()), "finish its work");
    cuda::check(cudaGetLastError(), "launch a kernel");
}

double Stream::time_each(int calls, const std::function<void()>& enqueue) const {
    cuda::check(cudaEventRecord(start_.get(), get()), "record an event");
    for (int call = 0; call < calls; ++call) enqueue();
    cuda::check(cudaEventRecord(end_.get(), get()), "record an event");
    wait();
    float milliseconds = 0;
    cuda::check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), "read its timer");
    return milliseconds / 1e3 / calls;
}

}  // namespace twinbed::measure_gpu
