#include "models/gpu/multiprocessors.h"

#include <future>

#include <fmt/core.h>

#include "models/core/simulation.h"

namespace twinbed::gpu {
namespace {

constexpr int threads_per_sm = 2048;
constexpr int blocks_per_sm = 32;
constexpr int threads_per_block = 1024;

Time bounded_time(double seconds) { return Time::from_seconds(std::min(seconds, longest_run.seconds())); }

bool is_possible(const Cost& cost) {
    return cost.blocks >= 1 && cost.threads >= 1 && cost.threads <= threads_per_block && cost.flops >= 0 &&
           cost.bytes >= 0 && cost.efficiency > 0;
}

}  // namespace

Multiprocessors::Multiprocessors(Chip* chip) : Block(chip), chip_(*chip) {
    shares_state();
    chip->clock.make_live([this] { change_clock(Simulation::now()); });
}

void Multiprocessors::launch(Time now, const std::string& name, Work& work, Done done) {
    const Cost cost = work.cost(chip_);
    if (!is_possible(cost))
        throw ModelError("the cost of " + name + " needs a block, 1 to 1,024 threads, and an efficiency above 0");
    ++launched_;
    launches_.push_back({name, std::move(done), cost.blocks, cost.blocks, &work, cost});
    dispatch(now);
}

void Multiprocessors::launch(Time now, const std::string& name, PersistentKernel& kernel, Done done) {
    ++launched_;
    launches_.push_back({name, std::move(done), kernel.blocks(), kernel.blocks(), nullptr, {}, &kernel});
    dispatch(now);
}

void Multiprocessors::dispatch(Time now) {
    for (Launch& launch : launches_) {
        if (launch.blocks_waiting == 0 || free_ == 0) continue;
        if (launch.work) start_wave(now, launch);
        if (launch.persistent && launch.blocks_waiting <= free_) start_persistent(now, launch);
    }
    taken_.set(now, *chip_.sms - free_);
    timer_.set(waves_.empty() ? no_cycle : waves_.front().end().ps);
}

void Multiprocessors::start_wave(Time now, Launch& launch) {
    const Cost& cost = launch.cost;
    const std::int64_t resident = std::min(blocks_per_sm, threads_per_sm / cost.threads);
    const std::int64_t blocks = std::min(launch.blocks_waiting, free_ * resident);
    const std::int64_t sms = std::min(free_, blocks);
    const double per_block = 1 / static_cast<double>(cost.blocks);

    const double block_seconds = cost.flops * per_block / (chip_.flops_per_second() * cost.efficiency);
    const double seconds = static_cast<double>(divide_up(blocks, sms)) * block_seconds;
    const Time computed = now + bounded_time(seconds);
    const double bytes = cost.bytes * per_block * static_cast<double>(blocks);
    const Time moving = std::max(now, memory_free_at_);
    memory_free_at_ = moving + bounded_time(bytes / (chip_.memory_bandwidth->value * *chip_.memory_efficiency));
    memory_load_.use(moving, memory_free_at_, true);

    launch.blocks_waiting -= blocks;
    free_ -= sms;
    const Wave wave{&launch, blocks, sms, computed, memory_free_at_};
    count(now, wave, computed - now);
    if (launch.work->followed) memory_load_.credit((memory_free_at_ - moving).ps);
    waves_.insert(std::ranges::upper_bound(waves_, wave.end(), {}, &Wave::end), wave);
}

void Multiprocessors::count(Time now, const Wave& wave, Time time) {
    const Time share{time.ps / *chip_.sms * wave.sms};
    arithmetic_.share(now, now, share);
    if (wave.launch->work->followed) arithmetic_.credit(share.ps);
}
void Multiprocessors::change_clock(Time now) {
    const double stretch = std::exchange(clock_, *chip_.clock).value / chip_.clock->value;
    for (Wave& wave : waves_) {
        if (wave.computed <= now) continue;
        const Time before = std::exchange(wave.computed, now + bounded_time((wave.computed - now).seconds() * stretch));
        count(now, wave, wave.computed - before);
    }
    std::ranges::stable_sort(waves_, {}, &Wave::end);
    dispatch(now);
}

void Multiprocessors::start_persistent(Time now, Launch& launch) {
    free_ -= std::exchange(launch.blocks_waiting, 0);
    launch.persistent->block_ended_ = [this, &launch](Time end) { end_blocks(end, {&launch, 1, 1}); };
    launch.persistent->start(now);
}

void Multiprocessors::end_wave(Cycle now) {
    const Wave wave = waves_.front();
    waves_.erase(waves_.begin());
    arithmetic_.share(wave.computed, wave.computed, {});  // only now is it sure when they were last in use
    end_blocks(Time{now}, wave);
}

void Multiprocessors::end_blocks(Time now, const Wave& wave) {
    Launch& launch = *wave.launch;
    free_ += wave.sms;
    blocks_ += wave.blocks;
    launch.blocks_left -= wave.blocks;
    if (launch.blocks_left == 0) {
        if (launch.work && *chip_.compute != "off") compute(now, launch);
        launch.done(now);
        launches_.remove_if([&](const Launch& one) { return &one == &launch; });
    }
    dispatch(now);
}

void Multiprocessors::compute(Time now, const Launch& launch) {
    const auto run = [&]() -> std::string {
        try {
            launch.work->compute(chip_);
            return {};
        } catch (const IllegalAddress& error) {
            return error.what();
        }
    };
    // On a thread of its own, because ASan cannot follow an exception on the stacks that SystemC switches.
    const std::string fault = std::async(std::launch::async, run).get();
    if (fault.empty()) return;
    illegal_.raise(now, [&] {
        return fmt::format("The kernel {} {}, and was ended. Give it a larger buffer, or less to do.", launch.name,
                           fault);
    });
}

std::string Multiprocessors::waiting_for() const {
    const auto held_up = std::ranges::find_if(launches_, [](const Launch& one) { return one.blocks_waiting > 0; });
    if (held_up == launches_.end()) return {};
    return fmt::format("waits for SMs for the kernel {}: persistent kernels hold {} of {}", held_up->name,
                       *chip_.sms - free_, *chip_.sms);
}

}  // namespace twinbed::gpu
