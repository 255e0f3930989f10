#include "tools/opencl/runner/work_items.h"

#include <utility>
#include <vector>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

namespace twinbed::opencl {
namespace {

using Fiber = boost::context::fiber;

/// Where the work-item that is running goes when it waits.
Fiber scheduler;

void yield() { scheduler = std::move(scheduler).resume(); }

template <class Body>
Fiber make_fiber(const Job& job, Body body) {
    constexpr std::size_t for_calls = 128 << 10;
    return {std::allocator_arg, boost::context::protected_fixedsize_stack(2 * job.private_bytes + for_calls),
            [body](Fiber&& caller) {
                scheduler = std::move(caller);
                body();
                return std::move(scheduler);
            }};
}

/// The first axis goes fastest. Stops, and returns false, when `visit` does.
template <class Visit>
bool for_each_index(std::uint64_t* index, const Range& size, Visit visit) {
    for (std::uint64_t z = 0; z < size[2]; ++z) {
        for (std::uint64_t y = 0; y < size[1]; ++y) {
            for (std::uint64_t x = 0; x < size[0]; ++x) {
                index[0] = x, index[1] = y, index[2] = z;
                if (!visit()) return false;
            }
        }
    }
    return true;
}

Range groups_of(const Job& job) {
    const Range& local = job.local_size;
    return {job.global_size[0] / local[0], job.global_size[1] / local[1], job.global_size[2] / local[2]};
}

/// Each place in a group has a fiber, which takes that work-item of every group and yields at its barriers and its end.
bool run_with_barriers(const Job& job, TwinbedState& state, KernelEntry entry, void** arguments) {
    std::size_t ended = 0;
    bool closing = false;
    std::vector<Fiber> fibers(job.local_size[0] * job.local_size[1] * job.local_size[2]);
    for (Fiber& fiber : fibers) {
        fiber = make_fiber(job, [&] {
            for (; !closing; yield()) entry(arguments), ++ended;
        });
    }
    const auto give_each_a_turn = [&] {
        auto next = fibers.begin();
        for_each_index(state.local_id, job.local_size, [&] {
            *next = std::move(*next).resume();
            ++next;
            return true;
        });
    };
    state.barrier = yield;
    const bool together = for_each_index(state.group_id, groups_of(job), [&] {
        for (ended = 0; ended == 0;) give_each_a_turn();
        return ended == fibers.size();
    });
    if (!together) {
        // A kernel's frames cannot be unwound, and the process is about to end.
        static const std::vector<Fiber> abandoned = std::move(fibers);
        return false;
    }
    closing = true;
    give_each_a_turn();
    return true;
}

}  // namespace

bool run_work_items(const Job& job, TwinbedState& state, KernelEntry entry, void** arguments) {
    if (job.has_barriers) return run_with_barriers(job, state, entry, arguments);
    const auto run_group = [&] {
        return for_each_index(state.local_id, job.local_size, [&] { return entry(arguments), true; });
    };
    // The fiber is only for its stack, which has room for the private arrays.
    make_fiber(job, [&] { for_each_index(state.group_id, groups_of(job), run_group); }).resume();
    return true;
}

}  // namespace twinbed::opencl
