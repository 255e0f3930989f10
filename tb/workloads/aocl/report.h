#pragma once

#include "tb/workloads/aocl/runtime.h"
#include "tb/workloads/workload.h"

namespace twinbed::aocl {

/// The metrics and tables that say what a board has done.
class Report : Pinned {
public:
    explicit Report(Scope* workload, std::string prefix = "") : workload_(workload), prefix_(std::move(prefix)) {}

    void write(Lab& lab, Runtime& runtime);

private:
    Metric metric(const char* name, Unit unit, const char* doc) { return {workload_, prefix_ + name, unit, doc}; }

    Scope* workload_;
    std::string prefix_;
    Metric kernel_time_ = metric("kernel.time", Unit::time, "Of all runs of kernels, each with its launch");
    Metric kernel_bandwidth_ = metric("kernel.bandwidth", Unit::byte_rate, "Their bytes in DDR over that time");
    Metric write_bandwidth_ = metric("write.bandwidth", Unit::byte_rate, "Of the copies to the board");
    Metric read_bandwidth_ = metric("read.bandwidth", Unit::byte_rate, "Of the copies from the board");
    Metric total_time_ = metric("total.time", Unit::time, "From the first command until the last has ended");
    WorkingTime working_{workload_};
};

/// A step that drives one board, and reports on it.
class BoardStep : public Measurement {
public:
    using Measurement::Measurement;

protected:
    void prepare() override;
    void conclude() override { report_.write(*lab, *runtime); }

    Runtime* runtime = nullptr;

private:
    Param<std::string> board_{this, "board", "fpga", "The board"};
    Report report_{this, named("")};
};

/// The platform's first board, or null.
Runtime* find_runtime(Lab& lab);

}  // namespace twinbed::aocl
