#include "tb/workloads/matmul/phases.h"

namespace twinbed::matmul {

Phases::Phases(Scope* step, const std::string& name)
    : whole_(step, name, Unit::time, "From a job's first request at the NIC to its last reply there; the mean"),
      working_(step) {
    constexpr std::array<std::pair<const char*, const char*>, Marks::count - 1> parts{{
        {"request", "A and B arrive"},
        {"backlog", "The last packet waits while earlier ones are copied"},
        {"window", "It waits for a receive call to end"},
        {"copy", "The last batch is copied into the matrices"},
        {"signal", "The CPU learns of it, and is free"},
        {"stop", "The receive kernel ends another window"},
        {"setup", "A debug copy, and a new cuBLAS handle"},
        {"sgemm", "The multiply, with its launch and the wait"},
        {"reply", "C is sent"},
    }};
    for (const auto& [part, doc] : parts)
        parts_.emplace_back(step, name + "." + part, Unit::time, doc).part_of = &whole_;
}

void Phases::add(Marks marks) {
    // With several queues, or packets that trail the job, the early marks need not be in order.
    auto& at = marks.at;
    for (int point = Marks::first_request; point < Marks::seen; ++point)
        at[point] = std::min(at[point], at[Marks::seen]);
    ++jobs_;
    Time whole;
    for (std::size_t part = 0; part < totals_.size(); ++part) {
        at[part + 1] = std::max(at[part + 1], at[part]);
        whole += totals_[part] += at[part + 1] - at[part];
        parts_[part].set(totals_[part].seconds() / static_cast<double>(jobs_));
    }
    working_.add(at.front(), at.back());
    whole_.set(whole.seconds() / static_cast<double>(jobs_));
}

}  // namespace twinbed::matmul
