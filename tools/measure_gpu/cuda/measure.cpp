#include "tools/measure_gpu/cuda/measure.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>

#include "tools/measure_gpu/cuda/kernels.h"
#include "tools/measure_gpu/cuda/stream.h"
#include "tools/measure_gpu/fit.h"

namespace twinbed::measure_gpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::int64_t kibi = 1024;
constexpr std::int64_t mebi = kibi * kibi;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// A first trial is not counted, because it loads code and wakes the link.
double median_of(int trials, const std::function<double()>& trial) {
    trial();
    std::vector<double> results(trials);
    std::ranges::generate(results, trial);
    return median(results);
}

std::int64_t free_memory() {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda::check(cudaMemGetInfo(&free, &total), "tell the free memory");
    return static_cast<std::int64_t>(free);
}

template <class Element>
cuda::Owned<Element, cudaFreeHost> allocate_pinned(std::size_t count) {
    void* memory = nullptr;
    cuda::check(cudaHostAlloc(&memory, count * sizeof(Element), cudaHostAllocMapped), "pin host memory");
    std::fill_n(static_cast<Element*>(memory), count, Element{});
    return cuda::Owned<Element, cudaFreeHost>(static_cast<Element*>(memory));
}

std::vector<Timing> time_copies(const Stream& stream, cudaMemcpyKind direction) {
    constexpr std::int64_t largest = 64 * mebi;
    const auto host = allocate_pinned<char>(largest);
    const auto gpu = cuda::upload(host.get(), largest);
    char* to = direction == cudaMemcpyHostToDevice ? gpu.get() : host.get();
    const char* from = direction == cudaMemcpyHostToDevice ? host.get() : gpu.get();
    std::vector<Timing> copies;
    for (std::int64_t size = 16 * kibi; size <= largest; size *= 2) {
        const auto copy = [&] { cuda::check(cudaMemcpyAsync(to, from, size, direction, stream.get()), "copy"); };
        const int calls = size <= mebi ? 100 : 10;
        copies.push_back({size, median_of(15, [&] { return stream.time_each(calls, copy); })});
    }
    return copies;
}

/// Zeros would draw less power, and so allow a higher clock.
cuda::DeviceArray<float> random_matrix(std::int64_t rows) {
    std::minstd_rand generator(std::random_device{}());
    std::vector<float> values(rows * rows);
    std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>(-1, 1)(generator); });
    return cuda::upload(values.data(), values.size());
}

double time_product(const Stream& stream, cublasHandle_t handle, std::int64_t n) {
    const auto a = random_matrix(n);
    const auto b = random_matrix(n);
    const auto c = cuda::allocate<float>(n * n);
    const float one = 1;
    const float zero = 0;
    const auto multiply = [&] {
        cuda::check(
            cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.get(), n, b.get(), n, &zero, c.get(), n),
            "multiply");
    };
    return median_of(5, [&] { return stream.time_each(10, multiply); });
}

std::vector<Timing> time_products(const Stream& stream) {
    cublasHandle_t handle = nullptr;
    cuda::check(cublasCreate(&handle), "start");
    const cuda::Owned<cublasContext, cublasDestroy> owner(handle);
    cuda::check(cublasSetStream(handle, stream.get()), "use a stream");
    std::vector<Timing> products;
    for (std::int64_t n = 1024; n <= 8192; n *= 2) {
        products.push_back({n, time_product(stream, handle, n)});
        // The next size takes eight times as long, and needs room for three larger matrices and some spare.
        const std::int64_t next_matrix = 4 * n * n * sizeof(float);
        if (products.back().time > 0.05 || 4 * next_matrix > free_memory()) break;
    }
    return products;
}

double measure_memory_rate(const Stream& stream) {
    const std::size_t count = std::min(1024 * mebi, free_memory() / 4) / sizeof(float4);
    const std::size_t bytes = count * sizeof(float4);
    const auto from = cuda::allocate<float4>(count);
    const auto to = cuda::allocate<float4>(count);
    cuda::check(cudaMemset(from.get(), 0x5a, bytes), "fill memory");
    const auto copy = [&] { launch_copy(stream.get(), to.get(), from.get(), count); };
    return 2.0 * bytes / median_of(9, [&] { return stream.time_each(10, copy); });
}

double measure_l2_cycles(const Stream& stream, std::int64_t l2_size) {
    constexpr std::size_t line = 128;
    constexpr std::size_t stride = line / sizeof(std::uint64_t);
    const std::size_t links = std::clamp(l2_size / 4, 16 * kibi, mebi) / line;
    const auto ring = cuda::allocate<std::uint64_t>(links * stride);
    std::vector<std::uint64_t> addresses(links * stride);
    for (std::size_t link = 0; link < links; ++link) {
        addresses[link * stride] = reinterpret_cast<std::uint64_t>(ring.get() + (link + 1) % links * stride);
    }
    cuda::check(cudaMemcpy(ring.get(), addresses.data(), links * line, cudaMemcpyHostToDevice), "copy to the GPU");
    const auto cycles = allocate_pinned<std::int64_t>(1);
    return median_of(9, [&] {
        launch_chase(stream.get(), ring.get(), cycles.get());
        stream.wait();
        return static_cast<double>(*cycles) / links;
    });
}

double time_call(const Stream& stream) {
    constexpr int calls = 100;  // too few to fill the driver's queue, which would make a call wait
    const auto start = Clock::now();
    for (int call = 0; call < calls; ++call) launch_empty(stream.get());
    const double time = seconds_since(start);
    stream.wait();
    return time / calls;
}

double time_launch_to_start(const Stream& stream, int& flag) {
    const std::atomic_ref<int> started(flag);
    started = 0;
    launch_signal(stream.get(), &flag);
    const auto launched = Clock::now();
    while (!started) {
        // The launch has failed, or the driver holds it back until someone waits.
        if (seconds_since(launched) > 0.01) stream.wait();
    }
    const double time = seconds_since(launched);
    stream.wait();
    return time;
}

double time_launch_to_sync(const Stream& stream) {
    launch_empty(stream.get());
    const auto launched = Clock::now();
    stream.wait();
    return seconds_since(launched);
}

void time_launches(const Stream& stream, Measurements& measured) {
    const auto flag = allocate_pinned<int>(1);
    const auto launch = [&] { launch_empty(stream.get()); };
    measured.call_time = median_of(201, [&] { return time_call(stream); });
    measured.launch_interval = median_of(21, [&] { return stream.time_each(2000, launch); });
    measured.launch_to_start = median_of(2001, [&] { return time_launch_to_start(stream, *flag); });
    measured.launch_to_sync = median_of(2001, [&] { return time_launch_to_sync(stream); });
}

}  // namespace

Measurements measure(const Device& device) {
    const Stream stream;
    Measurements measured;
    measured.sgemm = time_products(stream);  // first, because it brings the clocks up from idle
    measured.memory_rate = measure_memory_rate(stream);
    measured.l2_cycles = measure_l2_cycles(stream, device.l2_size);
    measured.h2d = time_copies(stream, cudaMemcpyHostToDevice);
    measured.d2h = time_copies(stream, cudaMemcpyDeviceToHost);
    time_launches(stream, measured);
    return measured;
}

}  // namespace twinbed::measure_gpu
