#include "tb/workloads/aocl/report.h"

#include "models/core/text.h"
#include "tb/output/table.h"

namespace twinbed::aocl {
namespace {

std::vector<std::string> tally_row(const std::string& name, const Runtime::Tally& tally) {
    const double rate = tally.time > Time{} ? tally.bytes / tally.time.seconds() : 0;
    return {name, group_digits(tally.count), format_time(tally.time), format_quantity(tally.bytes, Unit::size),
            format_quantity(rate, Unit::byte_rate)};
}

std::string tabulate_commands(const Runtime& runtime) {
    Table table({"", ">calls", ">time", ">moved", ">rate", ">pipeline needs", ">memory needs", ">clock"});
    const auto add = [&](std::vector<std::string> row, const std::array<std::string, 3>& more) {
        row.insert(row.end(), more.begin(), more.end());
        table.add(std::move(row));
    };
    if (runtime.writes().count > 0) add(tally_row("(to the board)", runtime.writes()), {});
    for (const auto& [name, tally] : runtime.kernels()) {
        add(tally_row(name, tally), {format_time(tally.pipeline), format_time(tally.memory),
                                     format_quantity(tally.last_plan.fmax.value, Unit::frequency)});
    }
    if (runtime.reads().count > 0) add(tally_row("(from the board)", runtime.reads()), {});
    return table.empty() ? "" : table.text();
}

std::string tabulate_loops(const Runtime& runtime) {
    Table table({"kernel", "loop", ">iterations", ">unroll", ">trips", ">II", ""});
    for (const auto& [name, tally] : runtime.kernels()) {
        const Launch& launch = tally.last;
        const Schedule& schedule = tally.last_plan.schedule;
        if (launch.is_ndrange) {
            table.add({name, "work-items", group_digits(launch.items), std::to_string(launch.lanes),
                       group_digits(divide_up(launch.items, launch.lanes)), "1", ""});
        }
        for (int number = 0; number < std::ssize(launch.loops); ++number) {
            const Loop& loop = launch.loops[number];
            std::string indent;
            for (int around = loop.parent; around >= 0; around = launch.loops[around].parent) indent += "  ";
            table.add({name, indent + loop.place, group_digits(loop.iterations), std::to_string(loop.unroll),
                       group_digits(loop.trips), std::to_string(schedule.ii[number]),
                       number == schedule.slowest && launch.loops.size() > 1 ? "slowest" : ""});
        }
    }
    return table.empty() ? "" : table.text();
}

}  // namespace

void Report::write(Lab& lab, Runtime& runtime) {
    if (runtime.total_time() == Time{}) return;
    Runtime::Tally kernels;
    for (const auto& [name, tally] : runtime.kernels()) {
        kernels.time += tally.time;
        kernels.bytes += tally.bytes;
    }
    const auto set_rate = [](Metric& metric, const Runtime::Tally& tally) {
        if (tally.time > Time{}) metric.set(tally.bytes / tally.time.seconds());
    };
    if (!runtime.kernels().empty()) kernel_time_.set(kernels.time.seconds());
    set_rate(kernel_bandwidth_, kernels);
    set_rate(write_bandwidth_, runtime.writes());
    set_rate(read_bandwidth_, runtime.reads());
    total_time_.set(runtime.total_time().seconds());
    working_.add({}, runtime.total_time());
    lab.show("Commands", tabulate_commands(runtime));
    lab.show("Loops, in each kernel's last run", tabulate_loops(runtime));
}

void BoardStep::prepare() {
    runtime = &dynamic_cast<Runtime&>(lab->device(lab->model<Board>(board_, "OpenCL board").path()));
}

Runtime* find_runtime(Lab& lab) {
    const std::vector<Board*> boards = lab.models<Board>("*");
    return boards.empty() ? nullptr : dynamic_cast<Runtime*>(&lab.device(boards.front()->path()));
}

}  // namespace twinbed::aocl
