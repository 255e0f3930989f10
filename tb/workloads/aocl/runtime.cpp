#include "tb/workloads/aocl/runtime.h"

#include <fmt/core.h>

namespace twinbed::aocl {

Runtime::Runtime(Board& board, Host& host)
    : MemoryDevice(board.path(), board.pipelines().fmax(), host),
      board_(board),
      host_(host),
      machine_(host::Machine::above(board.endpoint())) {}

void Runtime::read_buffer(std::uint64_t address, std::span<std::uint8_t> data) {
    const std::uint64_t pinned = machine_.allocate(std::ssize(data), host::Machine::Pages::pinned);
    if (finish(enqueue({false, address, pinned, std::ssize(data)}, {board_.enqueued()}))) {
        machine_.memory().read(pinned, data);
    } else {
        board_.ddr().memory().read(address, data);
    }
    machine_.free(pinned);
}

void Runtime::write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) {
    const std::uint64_t pinned = machine_.allocate(std::ssize(data), host::Machine::Pages::pinned);
    machine_.memory().write(pinned, data);
    finish(enqueue({true, address, pinned, std::ssize(data)}, {board_.enqueued()}));
    machine_.free(pinned);
}

std::int64_t Runtime::enqueue_copy(bool to_board, std::uint64_t address, std::int64_t size, After after) {
    if (!scratch_) scratch_ = machine_.allocate(board_.ddr().size(), host::Machine::Pages::pinned);
    return enqueue({to_board, address, *scratch_ + address, size}, std::move(after));
}

std::int64_t Runtime::enqueue(const Copy& copy, After after) {
    const auto ended = [this, copy](Time start, Time end) {
        count(copy.to_board ? writes_ : reads_, start, end, static_cast<double>(copy.size));
    };
    return board_.enqueue(Simulation::now(), {copy, std::move(after), ended});
}

std::int64_t Runtime::enqueue_kernel(const Launch& launch, After after, std::function<void()> compute) {
    const Pipelines::Plan plan = board_.pipelines().plan(launch);
    explain_interval(launch, plan.schedule);
    const auto ended = [this, launch, plan, compute = std::move(compute)](Time start, Time end) {
        if (compute) compute();
        count_run(launch, plan, start, end);
    };
    return board_.enqueue(Simulation::now(), {Board::Run{launch.kernel, plan}, std::move(after), ended});
}

std::int64_t Runtime::enqueue_marker(After after) { return board_.enqueue(Simulation::now(), {{}, std::move(after)}); }

bool Runtime::finish(std::int64_t number) {
    const Time& end = board_.times(number).end;
    const auto explain = [&] { return "The host waits for a command of " + board_.path(); };
    if (!host_.wait_until(
            {board_.path(), explain}, [&] { return end != Time::never(); }, &board_.progressed()))
        return false;
    // It may have been woken for something else, before the news of this could have come.
    if (const Time news = end + board_.interrupt_latency(); news > Simulation::now())
        host_.sleep(news - Simulation::now());
    return true;
}

void Runtime::count(Tally& tally, Time start, Time end, double bytes) {
    ++tally.count;
    tally.time += end - start;
    tally.bytes += bytes;
    last_end_ = end;
}

void Runtime::count_run(const Launch& launch, const Pipelines::Plan& plan, Time start, Time end) {
    KernelTally& tally = kernels_[launch.kernel];
    double bytes = 0;
    for (const Ddr::Demand& demand : plan.banks) bytes += demand.bytes;
    count(tally, start, end, bytes);
    tally.pipeline += plan.pipeline;
    tally.memory += Time::from_seconds(std::ranges::max(plan.banks, {}, &Ddr::Demand::seconds).seconds);
    tally.last = launch;
    tally.last_plan = plan;
}

void Runtime::explain_interval(const Launch& launch, const Schedule& schedule) {
    constexpr Cycle hidden_by_the_launch = 1000;
    if (schedule.cycles < hidden_by_the_launch || schedule.slowest < 0 || schedule.ii[schedule.slowest] == 1) return;
    const Loop& loop = launch.loops[schedule.slowest];
    const std::string few_items = fmt::format(
        "the kernel asks for its work-item's id, so its loops are not pipelined, and {} work-items cannot fill {} "
        "stages. Launch more of them, or write a single work-item kernel",
        launch.items, loop.latency * launch.lanes);
    board_.dependency.raise(Simulation::now(), [&] {
        return fmt::format("The loop at {} in {} has II = {}, because {}.", loop.place, launch.kernel,
                           schedule.ii[schedule.slowest], launch.is_ndrange ? few_items : loop.cause);
    });
}

std::unique_ptr<Device> attach_board(Model& model, Host& host) {
    auto* board = dynamic_cast<Board*>(&model);
    return board ? std::make_unique<Runtime>(*board, host) : nullptr;
}

}  // namespace twinbed::aocl
