#include "tools/measure_gpu/cuda/kernels.h"

namespace twinbed {
namespace {

__global__ void do_nothing() {}

__global__ void set_flag(volatile int* flag) { *flag = 1; }

__global__ void copy_array(float4* to, const float4* from, std::size_t count) {
    const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (index < count) to[index] = from[index];
}

__global__ void chase(const std::uint64_t* ring, std::int64_t* cycles) {
    for (int round = 0; round < 2; ++round) {
        const std::int64_t start = clock64();
        const std::uint64_t* link = ring;
        do {
            link = reinterpret_cast<const std::uint64_t*>(__ldcg(link));
        } while (link != ring);
        *cycles = clock64() - start;
    }
}

}  // namespace

void launch_empty(cudaStream_t stream) { do_nothing<<<1, 1, 0, stream>>>(); }

void launch_signal(cudaStream_t stream, int* flag) { set_flag<<<1, 1, 0, stream>>>(flag); }

void launch_copy(cudaStream_t stream, float4* to, const float4* from, std::size_t count) {
    constexpr unsigned threads = 256;
    copy_array<<<(count + threads - 1) / threads, threads, 0, stream>>>(to, from, count);
}

void launch_chase(cudaStream_t stream, const std::uint64_t* ring, std::int64_t* cycles) {
    chase<<<1, 1, 0, stream>>>(ring, cycles);
}

}  // namespace twinbed
