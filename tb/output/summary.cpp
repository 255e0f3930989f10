#include "tb/output/summary.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/output/table.h"
#include "tb/workloads/tally.h"

namespace twinbed {
namespace {

constexpr int figure_digits = 5;

std::string section(const std::string& title, const std::string& body) {
    return body.empty() ? "" : "\n" + styled(title, Style::bold) + "\n" + body;
}

/// A quantity loses its space, and other text with spaces is quoted.
std::string as_one_word(const std::string& text) {
    if (text.find(' ') == std::string::npos) return text;
    return std::isdigit(static_cast<unsigned char>(text[0])) ? replace_all(text, " ", "") : "'" + text + "'";
}

std::string heading(const Result& result) {
    std::vector<std::string> settings;
    for (const Node& variable : result.config["vars"].map()) {
        if (variable.kind() != Node::Kind::text || std::ranges::count(result.idle_variables, variable.key) > 0)
            continue;
        if (!variable.text().empty() && variable.text().find('\n') == std::string::npos)
            settings.push_back(variable.key + "=" + as_one_word(variable.text()));
    }
    return styled(result.title, Style::bold) + "\n" + wrap(join(settings, " "), 2);
}

std::string figures(const Result& result) {
    Table table({"", ">twin", ">published", ">error", ">tolerance", "", ""});
    for (const Result::Figure& metric : result.metrics) {
        if (!metric.part_of.empty() || metric.is_detail) continue;
        const std::string value = format_quantity(metric.value, metric.unit, figure_digits);
        const auto figure = std::ranges::find(result.published, metric.name, &Result::Comparison::metric);
        if (figure == result.published.end()) {
            table.add({metric.name, value});
        } else {
            table.add({metric.name, value, format_quantity(figure->published, metric.unit, figure_digits),
                       figure->error_text(), figure->tolerance_text(), verdict_of(*figure), figure->role});
        }
    }
    return table.empty() ? "" : table.text();
}

std::string parts(const Result& result, const Result::Figure& whole) {
    Table table({"", ">", ">", "", ""});
    for (const Result::Figure& part : result.metrics) {
        if (part.part_of != whole.name || part.value == 0) continue;
        const double share = part.value / whole.value;
        table.add({part.name, format_quantity(part.value, part.unit), percent(share), bar(share, 20), part.doc});
    }
    return table.empty() ? "" : table.text();
}

std::string histogram(const Result::Series& series) {
    constexpr std::uint32_t most_rows = 28;
    const Tally tally(series.cycles);
    const std::uint32_t least = tally.counts.begin()->first;
    const std::uint32_t width = (tally.counts.rbegin()->first - least) / most_rows + 1;
    std::map<std::uint64_t, std::int64_t> bins;
    std::int64_t highest = 0;
    for (const auto& [value, count] : tally.counts)
        highest = std::max(highest, bins[value - (value - least) % width] += count);

    Table table({">cycles", ">samples", ""});
    std::uint64_t expected = least;
    for (const auto& [from, count] : bins) {
        if (from != expected) table.add({":"});
        expected = from + width;
        table.add({width == 1 ? std::to_string(from) : fmt::format("{}..{}", from, expected - 1), group_digits(count),
                   bar(static_cast<double>(count) / static_cast<double>(highest), 60)});
    }
    return table.text();
}

std::string hops(const Result& result) {
    constexpr std::size_t most_rows = 32;
    std::vector<Result::Hop> shown = result.hops;
    if (shown.empty()) return "";
    const double longest = std::ranges::max(shown, {}, &Result::Hop::seconds).seconds;
    const auto nanoseconds = [](double seconds) {
        return seconds < 0.05e-9 ? "" : fmt::format("{:.1f}", seconds * 1e9);
    };
    // One sum makes sense only where all packets take the same path.
    const bool one_path =
        std::ranges::all_of(shown, [&](const Result::Hop& hop) { return hop.packets == shown[0].packets; });
    double total = 0;
    for (const Result::Hop& hop : shown) total += hop.seconds;
    shown.resize(std::min(shown.size(), most_rows));

    Table table({"on the way to", ">timed", ">mean ns", ">of it queued", ""});
    for (const Result::Hop& hop : shown) {
        table.add({hop.where, one_path ? "" : group_digits(hop.packets), nanoseconds(hop.seconds),
                   nanoseconds(hop.waiting_seconds), bar(hop.seconds / longest, 30)});
    }
    if (shown.size() < result.hops.size())
        table.add({fmt::format("({} more in result.json)", result.hops.size() - shown.size())});
    if (one_path) table.add({"total", "", nanoseconds(total)});
    return table.text();
}

std::string critical_path(const Result& result) {
    const auto whole = [](const Result::Leg& leg) { return leg.service + leg.waiting + leg.rest; };
    const auto micros = [](double seconds) {
        return seconds < 0.5e-6 ? "" : group_digits(std::llround(seconds * 1e6));
    };
    if (result.critical_path.empty()) return "";
    const double longest = whole(std::ranges::max(result.critical_path, {}, whole));
    Table table({"stage", "limited by", ">us", ">served", ">waited", ">rest", ""});
    Result::Leg sum{"total", "", "", 0, 0, 0};
    for (const Result::Leg& leg : result.critical_path) {
        table.add({leg.stage, leg.where.empty() ? "" : leg.where + "." + leg.resource, micros(whole(leg)),
                   micros(leg.service), micros(leg.waiting), micros(leg.rest), bar(whole(leg) / longest, 30)});
        sum = {sum.stage, "", "", sum.service + leg.service, sum.waiting + leg.waiting, sum.rest + leg.rest};
    }
    table.add({sum.stage, "", micros(whole(sum)), micros(sum.service), micros(sum.waiting), micros(sum.rest)});
    return table.text();
}
std::string phases(const Result& result) {
    Table table({"", ">", "", ">", ""});
    for (const auto& [name, length, load] : result.phases)
        table.add({name, format_time(length), load.where + "." + load.resource, percent(load.utilization) + " busy",
                   bar(load.utilization, 30)});
    return table.text();
}

std::string bottleneck(const Result& result) {
    constexpr double saturated = 0.9;
    constexpr std::size_t most_rows = 3;
    if (result.loads.empty()) return "";
    if (!result.phases.empty()) return phases(result);
    Table table({"", ">", "", ""});
    for (std::size_t row = 0; row < std::min(most_rows, result.loads.size()); ++row) {
        const Result::Load& load = result.loads[row];
        table.add({load.where + "." + load.resource, percent(load.utilization) + " busy", bar(load.utilization, 30),
                   load.frames_lost > 0 ? group_digits(load.frames_lost) + " frames lost before it" : ""});
    }
    const bool is_one = result.loads[0].utilization >= saturated || result.loads[0].frames_lost > 0;
    if (!result.critical_path.empty())
        return "  The first has most of the critical path, and the others are the busiest:\n" + table.text();
    return (is_one ? "" : "  Nothing was saturated for the whole run. The busiest were:\n") + table.text();
}

std::string frames(const Result::Frames& counts) {
    if (counts.sent == 0) return "";
    Table table({">", "", ""});
    for (const Result::Frames::Loss& loss : counts.drops)
        table.add({group_digits(loss.count), "dropped at " + loss.where, loss.reason});
    for (const auto& [where, count] : counts.queued) table.add({group_digits(count), "waiting at " + where});
    return fmt::format("  {} sent = {} delivered + {} in flight + {} dropped\n{}", group_digits(counts.sent),
                       group_digits(counts.delivered), group_digits(counts.in_flight), group_digits(counts.dropped),
                       table.text());
}

std::string bridges(const Result& result) {
    Table table({"", "", "", "", ""});
    for (const Result::Bridge& bridge : result.bridges) {
        const std::string lag = bridge.lag && *bridge.lag > Time{} ? "lagged by up to " + format_time(*bridge.lag) : "";
        table.add({bridge.where, bridge.kind, bridge.address, bridge.time_policy, lag});
    }
    return table.empty() ? "" : table.text();
}
std::string findings(const Result& result) {
    std::string text;
    for (const Result::Finding& finding : result.findings) {
        const std::string when = finding.count == 1 ? "at" : fmt::format("{} times from", group_digits(finding.count));
        text += fmt::format("  {} in {}, {} {}\n{}", styled(finding.code, Style::yellow), finding.where, when,
                            format_time(finding.time), wrap(finding.message, 4));
    }
    return text;
}

/// Nobody asks why a short run was not faster.
std::string fast_forward(const Result& result) {
    const FastForward::Report& report = result.fast_forward;
    std::string text;
    if (report.jumps > 0)
        text = fmt::format("  Skipped {} of steady traffic, in {} jumps\n", format_time(report.skipped), report.jumps);
    if (const std::string why = result.why_not_skipped();
        !why.empty() && result.wall_seconds > 2 && result.bridges.empty() && result.frames.sent > 1'000'000)
        text += wrap(fmt::format("{} was skipped, because {}.", report.jumps > 0 ? "No more" : "Nothing", why), 2);
    return text;
}

std::string missed_expectations(const Result& result) {
    std::string text;
    for (const Result::Check& check : result.expectations) {
        if (!check.holds)
            text += fmt::format("  {}, but it was {}\n", check.text,
                                check.evaluated.substr(0, check.evaluated.find_first_of("=!<>") - 1));
    }
    return result.status == Status::interrupted ? "" : text;
}

}  // namespace

std::string verdict_of(const Result::Comparison& figure) {
    if (figure.within_tolerance()) return styled("ok", Style::green);
    return figure.known_miss.empty() ? styled("MISS", Style::red) : styled("known miss", Style::yellow);
}

std::string summarise(const Result& result) {
    std::string text = heading(result) + section("Figures", figures(result));
    for (const auto& [title, body] : result.sections) text += section(title, body);
    for (const Result::Figure& whole : result.metrics)
        text += section("Where " + whole.name + " went", parts(result, whole));
    for (const Result::Series& series : result.series) {
        if (!series.cycles.empty()) text += section("Histogram of " + series.name, histogram(series));
    }
    text += section("A job's critical path", critical_path(result)) +
            section("Where a packet's time went", hops(result)) + section("Bottleneck", bottleneck(result)) +
            section("Frames", frames(result.frames)) + section("Bridges", bridges(result)) +
            section("Fast-forward", fast_forward(result)) + section("Findings", findings(result)) +
            section("Missed expectations", missed_expectations(result));
    return text +
           fmt::format("\n{}: {} simulated in {}{}\n",
                       styled(name_of(result.status), result.status == Status::passed ? Style::green : Style::red),
                       format_time(result.simulated_time), format_quantity(result.wall_seconds, Unit::time, 2),
                       result.findings.empty() ? ", with no findings" : "");
}

}  // namespace twinbed
