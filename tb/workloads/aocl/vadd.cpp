#include "models/core/random.h"
#include "tb/workloads/aocl/report.h"
#include "tb/workloads/aocl/streaming.h"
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
    Metric correct{this, "result.correct", Unit::count, "1 if all of C is A + B; absent with compute=off"};

    std::uint64_t a = 0;
    std::uint64_t b = 0;
    std::uint64_t c = 0;

    void prepare() override {
        BoardStep::prepare();
        n.blamed_for([&] {
            for (std::uint64_t* vector : {&a, &b, &c}) *vector = runtime->allocate(4 * *n, 0);
            // The host and the board hold three each, and one is on its way in pinned memory.
            if (*computes) gpu::require_real_memory(8 * (4 * *n));
        });
    }

    std::int64_t launch(std::function<void()> compute) {
        return runtime->enqueue_kernel(streaming_launch("myadd_kernel0", {c, a, b}, *n, *unroll), {},
                                       std::move(compute));
    }

    void add_on_board() const {
        constexpr std::int64_t piece = 16'384;  // floats, which stay in the cache
        SparseMemory& memory = runtime->board().ddr().memory();
        std::vector<float> sum;
        std::vector<float> other;
        for (std::int64_t done = 0; done < *n; done += piece) {
            sum.resize(std::min(piece, *n - done));
            other.resize(sum.size());
            memory.read(a + 4 * done, bytes_of(std::span(sum)));
            memory.read(b + 4 * done, bytes_of(std::span(other)));
            std::ranges::transform(sum, other, sum.begin(), std::plus());
            memory.write(c + 4 * done, bytes_of(std::span(sum)));
        }
    }

    std::vector<float> write_random(std::uint64_t address, const char* name) {
        Random random(name);
        std::vector<float> values(*n);
        for (float& value : values) value = static_cast<float>(random.uniform());
        runtime->write_buffer(address, bytes_of(std::span(values)));
        return values;
    }

    void run_with_data() {
        const std::vector<float> first = write_random(a, "aocl.vadd.a");
        const std::vector<float> second = write_random(b, "aocl.vadd.b");
        std::vector<float> back(*n);
        runtime->write_buffer(c, bytes_of(std::span(back)));
        launch([this] { add_on_board(); });
        const auto holds = [&](std::uint64_t address, const auto& expected) {
            runtime->read_buffer(address, bytes_of(std::span(back)));
            for (std::size_t index = 0; index < back.size(); ++index) {
                if (back[index] != expected(index)) return false;
            }
            return true;
        };
        const bool right = holds(c, [&](std::size_t index) { return first[index] + second[index]; }) &&
                           holds(a, [&](std::size_t index) { return first[index]; }) &&
                           holds(b, [&](std::size_t index) { return second[index]; });
        if (lab->stopping()) return;
        correct.set(right);
        if (!right) lab->fail("wrong-sum", runtime->board().path(), "C is not A + B.");
    }

    void run() override {
        if (*computes) return run_with_data();
        for (const std::uint64_t vector : {a, b, c}) runtime->finish(runtime->enqueue_copy(true, vector, 4 * *n));
        const std::int64_t kernel = launch({});
        for (const std::uint64_t vector : {c, a, b})
            runtime->finish(runtime->enqueue_copy(false, vector, 4 * *n, {kernel}));
    }
};

const Workloads::Add<VectorAdd> vadd_workload{"aocl.vadd", "Runs the vector add of TVM's AOCL tutorial"};

}  // namespace
}  // namespace twinbed::aocl
