#include "models/aocl/pipelines.h"

#include <fmt/core.h>

namespace twinbed::aocl {
namespace {

double seconds_alone(double pipeline, const std::vector<Ddr::Demand>& banks) {
    return std::max(pipeline, std::ranges::max(banks, {}, &Ddr::Demand::seconds).seconds);
}

}  // namespace

Pipelines::Slot::Slot(Scope* board, const std::string& suffix)
    : launch(board, "launch" + suffix, "The driver, while it starts a kernel and learns of its end"),
      pipeline(board, "pipeline" + suffix, "A kernel's pipeline, while it does not wait for the memory"),
      track(board, "kernel" + suffix, "The kernel that runs") {}

Pipelines::Pipelines(Scope* board, Ddr& ddr, std::function<void(Time, std::int64_t)> done)
    : Scope(board), ddr_(ddr), done_(std::move(done)) {
    for (int number = 1; number <= most_at_once; ++number)
        slots_.emplace_back(this, number == 1 ? "" : std::to_string(number));
}

Pipelines::Plan Pipelines::plan(const Launch& launch) {
    ddr_.load_design(launch.interleaved);
    Plan plan{schedule(launch, *accumulators_),
              launch.fmax > 0 ? Frequency{launch.fmax} : *fmax_,
              {},
              ddr_.demands(launch.streams)};
    const double seconds = static_cast<double>(*depth_ + plan.schedule.cycles - 1) / plan.fmax.value;
    if (seconds_alone(seconds, plan.banks) > longest_run.seconds())
        throw InputError(fmt::format("{} would run for more than 30 days; give it less work", launch.kernel));
    plan.pipeline = Time::from_seconds(seconds);
    return plan;
}

bool Pipelines::can_start(const std::string& kernel) const {
    return std::ranges::count(slots_, 0, &Slot::number) > 0 && std::ranges::count(slots_, kernel, &Slot::kernel) == 0;
}

void Pipelines::start(Time now, std::int64_t number, const std::string& kernel, const Plan& plan) {
    constexpr double shortest_slice = 20e-6;
    constexpr double most_slices = 1024;
    Slot& slot = *std::ranges::find(slots_, 0, &Slot::number);
    slot.number = number;
    slot.kernel = kernel;
    slot.plan = plan;
    const double seconds = seconds_alone(plan.pipeline.seconds(), plan.banks);
    slot.slices = static_cast<std::int64_t>(std::clamp(seconds / shortest_slice, 1.0, most_slices));
    slot.slices_done = 0;
    ++launches_;
    cycles_ += *depth_ + plan.schedule.cycles - 1;
    ddr_.count(plan.banks);
    slot.track.begin(now, kernel);
    slot.launch.use(now, now + *launch_time_, true);
    due_.add(now + *launch_time_, &slot);
}

void Pipelines::advance(Time now, Slot& slot) {
    if (slot.slices_done == slot.slices) {
        slot.track.end(now);
        slot.kernel.clear();
        return done_(now, std::exchange(slot.number, 0));
    }
    const std::int64_t whole = slot.plan.pipeline.ps;
    const Time share{whole / slot.slices + (slot.slices_done++ < whole % slot.slices ? 1 : 0)};
    slot.pipeline.use(now, now + share, true);
    const Time served = ddr_.serve(now, slot.plan.banks, 1 / static_cast<double>(slot.slices));
    due_.add(std::max(now + share, served), &slot);
}

}  // namespace twinbed::aocl
