#include "tb/workloads/fio/report.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/quantity.h"

namespace twinbed::fio {
namespace {

std::string report_kind(const char* name, const Tally::Kind& kind, double seconds,
                        const std::vector<double>& percentiles) {
    const Latencies& latencies = kind.latencies;
    const auto time = [](double value) { return format_quantity(value, Unit::time); };
    std::string text =
        fmt::format("  {}: IOPS={:.0f}, BW={} ({} in {} I/Os)\n    lat: min={}, max={}, avg={}, stdev={}\n", name,
                    static_cast<double>(latencies.count()) / seconds,
                    format_quantity(static_cast<double>(kind.bytes) / seconds, Unit::byte_rate),
                    format_size(kind.bytes), latencies.count(), time(latencies.least()), time(latencies.most()),
                    time(latencies.mean()), time(latencies.deviation()));
    constexpr std::size_t per_line = 6;
    for (std::size_t index = 0; index < percentiles.size(); ++index) {
        const bool ends_line = (index + 1) % per_line == 0 || index + 1 == percentiles.size();
        text += fmt::format("{}p{}={}{}", index % per_line == 0 ? "    " : "", percentiles[index],
                            time(latencies.percentile(percentiles[index])), ends_line ? "\n" : ", ");
    }
    return text;
}

}  // namespace

void Tally::Kind::add(const Kind& other) {
    bytes += other.bytes;
    latencies.add(other.latencies);
}

void Tally::add(const Tally& other) {
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) kinds.at(kind).add(other.kinds.at(kind));
    periods.insert(periods.end(), other.periods.begin(), other.periods.end());
    errors += other.errors;
}

double Tally::seconds() const {
    std::vector<Period> sorted = periods;
    std::ranges::sort(sorted, {}, &Period::from);
    Time total;
    Time reached;
    for (const Period& period : sorted) {
        total += std::max(period.to - std::max(period.from, reached), Time{});
        reached = std::max(reached, period.to);
    }
    return total.seconds();
}

Tally::Kind Tally::all() const {
    Kind sum;
    for (const Io::Kind kind : {Io::Kind::read, Io::Kind::write, Io::Kind::trim})
        sum.add(kinds.at(static_cast<std::size_t>(kind)));
    return sum;
}

std::string report(const Job& first, const Tally& tally) {
    constexpr std::array names{"read", "write", "trim", "sync"};
    const double seconds = tally.seconds();
    std::string text = fmt::format("{}: (groupid={}, jobs={}): errors={}, run={}\n", first.name, first.group,
                                   tally.periods.size(), tally.errors, format_quantity(seconds, Unit::time));
    for (std::size_t kind = 0; kind < names.size(); ++kind) {
        if (tally.kinds.at(kind).latencies.count() > 0 && seconds > 0)
            text += report_kind(names.at(kind), tally.kinds.at(kind), seconds, first.percentiles);
    }
    return text;
}

}  // namespace twinbed::fio
