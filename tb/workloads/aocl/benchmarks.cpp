#include "tb/workloads/aocl/report.h"
#include "tb/workloads/aocl/streaming.h"

namespace twinbed::aocl {
namespace {

/// The kernels of FPGAMemBench and STREAM. What they compute does not change their time, so they are only timed.
class Streams final : public BoardStep {
public:
    using BoardStep::BoardStep;

private:
    Param<int> arrays{this, "arrays", 2, "Arrays that the loop reads or writes; 0 is an empty kernel", between(0, 64)};
    Param<std::int64_t> n{this, "n", 100'000'000, "Floats in each", between(1.0, 1e11)};
    Param<int> unroll{this, "unroll", 16, "The loop's #pragma unroll", between(1, 1024)};
    Param<int> bank{this, "bank", 0, "The bank of all arrays, from 1; with 0 they take turns", between(0, 7)};
    Param<int> launches{this, "launches", 1, "Runs, which are queued together", between(1, 100'000)};
    Metric each = metric("launch.time", Unit::time, "The total time over the number of runs");

    std::vector<std::uint64_t> addresses;

    void prepare() override {
        BoardStep::prepare();
        while (std::ssize(addresses) < *arrays)
            addresses.push_back(n.blamed_for([&] { return runtime->allocate(4 * *n, *bank); }));
    }

    void run() override {
        const Launch launch = streaming_launch("stream", addresses, *n, *unroll);
        std::int64_t last = 0;
        for (int number = 0; number < *launches; ++number) last = runtime->enqueue_kernel(launch, {last});
        if (runtime->finish(last)) each.set(runtime->total_time().seconds() / *launches);
    }
};

/// One block of `aocl diagnose`.
class Transfers final : public BoardStep {
public:
    using BoardStep::BoardStep;

private:
    Param<Bytes> size{this, "size", 32_MiB, "Bytes of each copy", between(1_B, 1024_GiB)};

    std::uint64_t address = 0;

    void prepare() override {
        BoardStep::prepare();
        address = size.blamed_for([&] { return runtime->allocate(*size, 0); });
    }

    void run() override {
        for (const bool to_board : {true, false}) runtime->finish(runtime->enqueue_copy(to_board, address, *size));
    }
};

const Workloads::Add<Streams> streams_workload{"aocl.streams", "Times a kernel that streams through some arrays"};
const Workloads::Add<Transfers> transfers_workload{"aocl.transfer", "Times a copy to an OpenCL board, and one back"};

}  // namespace
}  // namespace twinbed::aocl
