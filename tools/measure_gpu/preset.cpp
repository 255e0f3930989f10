#include "tools/measure_gpu/preset.h"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>

#include "tools/measure_gpu/fit.h"
#include "tools/measure_gpu/report.h"

namespace twinbed::measure_gpu {
namespace {

/// The lines of the parameters, by their origin.
struct Groups {
    std::string source;
    std::string fitted;
    std::string assumed;
};

std::string entry(std::string_view name, const auto& value) { return fmt::format("  {}: {}\n", name, value); }

std::string microseconds(double time) { return fmt::format("{:.3f} us", time * 1e6); }
std::string gigabytes_per_second(double rate) { return fmt::format("{:.2f} GB/s", rate / 1e9); }
std::string mebibytes(std::int64_t size) { return fmt::format("{} MiB", size >> 20); }

/// A GPU can boost beyond the clock that it reports, but the model takes no share above 1.
std::string share(double reached, double peak) { return fmt::format("{:.3f}", std::min(reached / peak, 1.0)); }

void add_compute(Groups& groups, const Device& device, const Measurements& measured) {
    const std::optional<int> known_lanes = lanes_per_sm(device.major, device.minor);
    const int lanes = known_lanes.value_or(128);
    groups.source += entry("sms", device.sms);
    (known_lanes ? groups.source : groups.assumed) += entry("lanes", lanes);
    groups.source += entry("clock", fmt::format("{:g} MHz", device.clock / 1e6));
    const double peak = 2 * device.sms * lanes * device.clock;
    groups.fitted += entry("sgemm_efficiency", share(sgemm_rate(measured.sgemm.back()), peak));
}

void add_memory(Groups& groups, const Device& device, const Measurements& measured) {
    groups.source += entry("memory", mebibytes(device.memory));
    if (device.bar1) groups.source += entry("bar1", mebibytes(*device.bar1));
    const double reported = 2 * device.memory_clock * device.memory_bus_bits / 8;
    const double peak = std::max(reported, measured.memory_rate);
    (peak == reported ? groups.source : groups.assumed) += entry("memory_bandwidth", gigabytes_per_second(peak));
    groups.fitted += entry("memory_efficiency", share(measured.memory_rate, peak));
    groups.fitted += entry("l2_latency", fmt::format("{:.0f} cycles", measured.l2_cycles));
}

void add_copies(Groups& groups, const Device& device, const Measurements& measured) {
    const CopyCost h2d = fit_copies(measured.h2d);
    const CopyCost d2h = fit_copies(measured.d2h);
    groups.fitted += entry("h2d_overhead", microseconds(h2d.overhead));
    groups.fitted += entry("h2d_rate", gigabytes_per_second(h2d.rate));
    groups.fitted += entry("d2h_overhead", microseconds(d2h.overhead));
    groups.fitted += entry("d2h_rate", gigabytes_per_second(d2h.rate));
    (device.copy_engines > 0 ? groups.source : groups.assumed) +=
        entry("copy_engines", std::max(device.copy_engines, 1));
    const Link link = choose_link(device.link, std::max(h2d.rate, d2h.rate));
    (link == device.link ? groups.source : groups.assumed) +=
        entry("pcie_gen", link.gen) + entry("pcie_lanes", link.lanes);
}

void add_launches(Groups& groups, const Measurements& measured) {
    const double sync_latency = std::max(measured.launch_to_sync - measured.launch_to_start, 0.0);
    groups.fitted += entry("call_time", microseconds(measured.call_time));
    groups.fitted += entry("launch_interval", microseconds(measured.launch_interval));
    groups.fitted += entry("launch_latency", microseconds(measured.launch_to_start));
    groups.fitted += entry("sync_latency", microseconds(sync_latency));
}

std::string as_comments(const std::string& text) {
    std::string comments;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) comments += line.empty() ? "#\n" : "# " + line + "\n";
    return comments;
}

}  // namespace

std::string preset_text(const Device& device, const Measurements& measured) {
    Groups groups;
    add_compute(groups, device, measured);
    add_memory(groups, device, measured);
    add_copies(groups, device, measured);
    add_launches(groups, measured);
    std::string text = fmt::format("twinbed: 1\ntitle: {}\nmodel: gpu\nsource:\n{}fitted:\n{}",
                                   in_quotes(device.name + ", as measured"), groups.source, groups.fitted);
    if (!groups.assumed.empty()) text += "assumed:\n" + groups.assumed;
    return text + "\n" + as_comments("Measured by twinbed-measure-gpu:\n\n" + report(device, measured));
}

}  // namespace twinbed::measure_gpu
