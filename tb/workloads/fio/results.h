#pragma once

#include "tb/output/console.h"
#include "tb/workloads/fio/runner.h"
#include "tb/workloads/workload.h"

namespace twinbed::fio {

/// Such as "my.fio:12".
std::string text_of_place(const Location& where);

/// The metrics of some I/Os: all of a run, those of one direction, or those of one job.
class Figures : Pinned {
public:
    /// Details are left out of the summary's list.
    Figures(Scope* step, const std::string& prefix, const std::string& of, bool are_details = false);

    void set(const Tally::Kind& ios, double seconds);

    /// In the order of their declaration.
    std::vector<std::string> texts() const;

private:
    std::array<Metric, 5> metrics_;
};

/// What the jobs of a step have done, as metrics, in the summary and in console.txt.
class Results : Pinned {
public:
    Results(Scope* step, std::string prefix) : step_(step), prefix_(std::move(prefix)) {}

    /// Before the run: each job in turn, and then declare_jobs().
    void add(const std::string& name, const Runner& runner);
    void declare_jobs();

    void publish(Lab& lab, Console& console);

private:
    /// The jobs that are reported together.
    struct Entry {
        std::string name;
        std::vector<const Runner*> runners{};
        std::unique_ptr<Figures> figures{};

        const Job& job() const { return runners.front()->job(); }
    };

    void publish_totals(const Tally& sum);

    Scope* step_;
    std::string prefix_;
    Figures total_{step_, prefix_, "of all jobs, while any is being measured"};
    Metric longest_{step_, prefix_ + "latency.max", Unit::time, "The longest"};
    Metric count_{step_, prefix_ + "ios", Unit::count, "Reads, writes and trims that succeeded after the ramp"};
    Metric errors_{step_, prefix_ + "errors", Unit::count, "I/Os that failed"};
    Figures reads_{step_, prefix_ + "read.", "of the reads, if there are other I/Os too"};
    Figures writes_{step_, prefix_ + "write.", "of the writes, likewise"};
    std::vector<Entry> entries_;
};

}  // namespace twinbed::fio
