#include "tb/workloads/aocl/adder.h"
#include "tb/workloads/aocl/report.h"
#include "tb/workloads/gpu/matrices.h"

namespace twinbed::aocl {
namespace {

/// The commands of TVM's tutorial: it fills A, B and C, launches C = A + B without waiting, and reads all three back.
class VectorAdd final : public BoardStep {
public:
    using BoardStep::BoardStep;

private:
    Param<std::int64_t> n{this, "n", 1024, "Floats in each vector", between<std::int64_t>(1, INT32_MAX)};
    Param<int> unroll{this, "unroll", 1, "The loop's #pragma unroll", between(1, 1024)};
    Param<bool> computes{this, "compute", true, "With off the vectors hold no data, and the times stay the same"};
    Metric correct = metric("result.correct", Unit::count, "1 if all of C is A + B; absent with compute=off");

    std::optional<Adder> adder;

    void prepare() override {
        BoardStep::prepare();
        n.blamed_for([&] {
            adder.emplace(*runtime, *n, *unroll);
            // The host and the board hold three each, and one is on its way in pinned memory.
            if (*computes) gpu::require_real_memory(8 * (4 * *n));
        });
    }

    void run_with_data() {
        const std::vector<float> first = gpu::random_matrix("aocl.vadd.a", *n);
        const std::vector<float> second = gpu::random_matrix("aocl.vadd.b", *n);
        std::vector<float> back(*n);
        adder->write(first, second);
        runtime->write_buffer(adder->c, bytes_of(std::span(back)));
        adder->launch();
        const auto read = [&](std::uint64_t vector) -> const std::vector<float>& {
            runtime->read_buffer(vector, bytes_of(std::span(back)));
            return back;
        };
        const bool right =
            Adder::is_right(first, second, read(adder->c)) && read(adder->a) == first && read(adder->b) == second;
        if (lab->stopping()) return;
        correct.set(right);
        if (!right) lab->fail("wrong-sum", runtime->board().path(), "C is not A + B.");
    }

    void run() override {
        if (*computes) return run_with_data();
        for (const std::uint64_t vector : {adder->a, adder->b, adder->c})
            runtime->finish(runtime->enqueue_copy(true, vector, 4 * *n));
        const std::int64_t kernel = adder->launch(false);
        for (const std::uint64_t vector : {adder->c, adder->a, adder->b})
            runtime->finish(runtime->enqueue_copy(false, vector, 4 * *n, {kernel}));
    }
};

const Workloads::Add<VectorAdd> vadd_workload{"aocl.vadd", "Runs the vector add of TVM's AOCL tutorial"};

}  // namespace
}  // namespace twinbed::aocl
