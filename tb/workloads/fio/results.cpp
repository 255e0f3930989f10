#include "tb/workloads/fio/results.h"

#include <fmt/core.h>

#include "tb/output/table.h"

namespace twinbed::fio {

std::string text_of_place(const Location& where) {
    return where.line > 0 ? fmt::format("{}:{}", where.file, where.line) : where.file;
}

Figures::Figures(Scope* step, const std::string& prefix, const std::string& of, bool are_details)
    : metrics_{{{step, prefix + "iops", Unit::rate, "I/Os a second, " + of},
                {step, prefix + "bandwidth", Unit::byte_rate, "Their bytes a second"},
                {step, prefix + "latency.mean", Unit::time,
                 "From before an I/O's submission until its thread has seen it complete"},
                {step, prefix + "latency.p50", Unit::time, "Its median"},
                {step, prefix + "latency.p99", Unit::time, "Its 99th percentile"}}} {
    for (Metric& metric : metrics_) metric.is_detail = are_details;
}

void Figures::set(const Tally::Kind& ios, double seconds) {
    if (ios.latencies.count() == 0 || seconds == 0) return;
    auto& [iops, bandwidth, mean, median, tail] = metrics_;
    iops.set(static_cast<double>(ios.latencies.count()) / seconds);
    bandwidth.set(static_cast<double>(ios.bytes) / seconds);
    mean.set(ios.latencies.mean());
    median.set(ios.latencies.percentile(50));
    tail.set(ios.latencies.percentile(99));
}

std::vector<std::string> Figures::texts() const {
    std::vector<std::string> all;
    for (const Metric& metric : metrics_) {
        if (const std::optional<double>& value = metric.value()) all.push_back(format_quantity(*value, metric.unit()));
    }
    return all;
}

void Results::add(const std::string& name, const Runner& runner) {
    const Job& job = runner.job();
    const bool joins = job.group_reporting && !entries_.empty() && entries_.back().job().group == job.group &&
                       entries_.back().job().group_reporting;
    (joins ? entries_.back() : entries_.emplace_back(Entry{name})).runners.push_back(&runner);
}

void Results::declare_jobs() {
    if (entries_.size() == 1) return;
    for (Entry& entry : entries_)
        entry.figures = std::make_unique<Figures>(step_, prefix_ + "job." + entry.name + ".", "of one job", true);
}

void Results::publish(Lab& lab, Console& console) {
    Table table({"", ">IOPS", ">bandwidth", ">mean latency", ">p50", ">p99"});
    Tally sum;
    for (const Entry& entry : entries_) {
        Tally tally;
        for (const Runner* runner : entry.runners) {
            if (runner->has_started()) tally.add(runner->tally());
        }
        sum.add(tally);
        console.print(report(entry.job(), tally));
        if (entry.job().ramp_time > Time{} && tally.seconds() == 0 && !lab.stopping()) {
            lab.note("fio-note", text_of_place(entry.job().where),
                     "The job ended within its ramp_time, so nothing was measured. Shorten that, or lengthen the job.");
        }
        if (!entry.figures) continue;
        entry.figures->set(tally.all(), tally.seconds());
        std::vector<std::string> row = entry.figures->texts();
        row.insert(row.begin(), entry.name);
        table.add(row);
    }
    lab.show("Jobs", table.empty() ? "" : table.text());
    publish_totals(sum);
}

void Results::publish_totals(const Tally& sum) {
    const Tally::Kind all = sum.all();
    total_.set(all, sum.seconds());
    count_.set(all.latencies.count());
    errors_.set(sum.errors);
    if (all.latencies.count() > 0) longest_.set(all.latencies.most());
    for (const auto& [figures, kind] : {std::pair(&reads_, Io::Kind::read), std::pair(&writes_, Io::Kind::write)}) {
        const Tally::Kind& ios = sum.kinds.at(static_cast<std::size_t>(kind));
        if (ios.latencies.count() < all.latencies.count()) figures->set(ios, sum.seconds());
    }
}

}  // namespace twinbed::fio
