#pragma once

#include <algorithm>

#include "tb/workloads/aocl/runtime.h"
#include "tb/workloads/aocl/streaming.h"

namespace twinbed::aocl {

/// The kernel C = A + B of TVM's tutorial, with its three vectors on a board.
class Adder {
public:
    /// Throws InputError if they do not fit.
    Adder(Runtime& runtime, std::int64_t n, int unroll = 1) : runtime_(runtime), n_(n), unroll_(unroll) {}

    std::int64_t size() const { return n_; }

    void write(std::span<const float> first, std::span<const float> second) const {
        runtime_.write_buffer(a, bytes_of(first));
        runtime_.write_buffer(b, bytes_of(second));
    }

    /// Returns at once, with the command's number. Without `computes` it takes its time, and leaves C alone.
    std::int64_t launch(bool computes = true) const {
        const auto compute = [this, computes] {
            if (computes) add();
        };
        return runtime_.enqueue_kernel(streaming_launch("myadd_kernel0", {c, a, b}, n_, unroll_), {}, compute);
    }

    void run() const { runtime_.finish(launch()); }

    std::vector<float> read() const {
        std::vector<float> values(n_);
        runtime_.read_buffer(c, bytes_of(std::span(values)));
        return values;
    }

    static bool is_right(std::span<const float> first, std::span<const float> second, std::span<const float> sums) {
        for (std::size_t at = 0; at < sums.size(); ++at) {
            if (sums[at] != first[at] + second[at]) return false;
        }
        return true;
    }

private:
    void add() const {
        constexpr std::int64_t piece = 16'384;  // floats, which stay in the cache
        SparseMemory& memory = runtime_.board().ddr().memory();
        std::vector<float> sum;
        std::vector<float> other;
        for (std::int64_t done = 0; done < n_; done += piece) {
            sum.resize(std::min(piece, n_ - done));
            other.resize(sum.size());
            memory.read(a + 4 * done, bytes_of(std::span(sum)));
            memory.read(b + 4 * done, bytes_of(std::span(other)));
            std::ranges::transform(sum, other, sum.begin(), std::plus());
            memory.write(c + 4 * done, bytes_of(std::span(sum)));
        }
    }

    Runtime& runtime_;
    std::int64_t n_;
    int unroll_;

public:
    const std::uint64_t a = runtime_.allocate(4 * n_, 0);
    const std::uint64_t b = runtime_.allocate(4 * n_, 0);
    const std::uint64_t c = runtime_.allocate(4 * n_, 0);
};

}  // namespace twinbed::aocl
