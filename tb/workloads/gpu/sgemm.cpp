#include "models/gpu/kernels/sgemm.h"

#include "models/core/interrupt.h"
#include "tb/workloads/gpu/gpu_step.h"
#include "tb/workloads/gpu/matrices.h"

namespace twinbed::gpu {
namespace {

/// One call of cuBLAS between two events, on random matrices that are already in the GPU's memory.
class SgemmBench final : public GpuStep {
public:
    using GpuStep::GpuStep;

private:
    Allowed sizes = between<std::int64_t>(1, Sgemm::largest_size);
    Param<std::int64_t> m{this, "m", 4096, "Rows of A and C", sizes};
    Param<std::int64_t> n{this, "n", 4096, "Columns of B and C", sizes};
    Param<std::int64_t> k{this, "k", 4096, "Columns of A, and rows of B", sizes};
    Param<Time> overhead{this,
                         "overhead",
                         2_us,
                         "What the library and the timing add on the host, before the launch",
                         between(0_ns, 1_s),
                         Origin::fitted};

    Metric time = metric("kernel.time", Unit::time, "From the event before the call to the one after the kernel");
    Metric flops = metric("kernel.flops", Unit::rate, "2 m n k over that time");
    Metric correct = metric("result.correct", Unit::count, "1 if C passed a spot check; absent with compute=off");
    Scope& report = add_part("sgemm");
    Finding rough{&report, "rough-estimate", "The matrices are smaller than those for which the model is calibrated"};
    Finding wrong{&report, "wrong-product", "The product failed its check"};

    Buffer a;
    Buffer b;
    Buffer c;
    std::unique_ptr<Sgemm> kernel;

    void prepare() override {
        attach("sgemm");
        Sgemm::load_library(gpu->chip());
        a = gpu->allocate(*m * *k * 4, "A");
        b = gpu->allocate(*k * *n * 4, "B");
        c = gpu->allocate(*m * *n * 4, "C");
        // The simulated memory holds the matrices, and the library is given a copy.
        if (*gpu->chip().compute != "off") require_real_memory(2 * (a.size + b.size + c.size));
        kernel = std::make_unique<Sgemm>(Sgemm::Shape{*m, *n, *k}, a, b, c);
    }

    void run() override {
        const bool computes = *gpu->chip().compute != "off";
        if (computes) {
            a.store(random_matrix(named("A"), *m * *k));
            b.store(random_matrix(named("B"), *k * *n));
        }
        const Time start = Simulation::now();
        if (std::min({*m, *n, *k}) < Sgemm::calibrated_from) rough.raise(start, [] { return Sgemm::rough_estimate; });
        thread().work("cuBLAS", *overhead);
        runtime().launch("sgemm", *kernel);
        if (!runtime().synchronize()) return;
        const double seconds = (runtime().last_end() - start).seconds();
        time.set(seconds);
        flops.set(2 * static_cast<double>(*m * *n * *k) / seconds);
        if (computes && !interrupt_requested()) check();
    }

    void check() {
        const bool passed =
            passes_spot_check({*m, *n, *k, a.load<float>(*m * *k), b.load<float>(*k * *n), c.load<float>(*m * *n)});
        correct.set(passed);
        if (!passed) wrong.raise(Simulation::now(), [] { return "C is not A x B. Check the BLAS library."; });
    }
};

const Workloads::Add<SgemmBench> sgemm_workload{"gpu.sgemm", "Times a matrix product on a GPU, and checks it"};

}  // namespace
}  // namespace twinbed::gpu
