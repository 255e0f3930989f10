#include "tb/output/gtkwave_view.h"

#include <fstream>

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed {
namespace {

// GTKWave's flags for the lines that follow them.
constexpr const char* as_comment = "@200";
constexpr const char* as_decimal = "@24";
constexpr const char* as_bit = "@28";

struct Group {
    std::string title;
    std::vector<std::string> patterns{};
    std::vector<const Signal*> signals{};
};

std::vector<Group> read_groups(const std::filesystem::path& view) {
    std::vector<Group> groups;
    std::ifstream file(view);
    for (std::string line; std::getline(file, line);) {
        if (line.empty() || line[0] == '[' || line[0] == '@') continue;
        if (line[0] == '-') {
            groups.push_back({line.substr(1)});
        } else if (!groups.empty()) {
            groups.back().patterns.push_back(line);
        }
    }
    return groups;
}

/// Returns the signals that any group took, in their order.
std::vector<const Signal*> fill(std::vector<Group>& groups, const std::vector<const Signal*>& changed) {
    std::vector<const Signal*> shown;
    for (const Signal* signal : changed) {
        const auto matches = [&](const std::string& pattern) { return glob_matches(pattern, signal->path); };
        const auto group = std::ranges::find_if(
            groups, [&](const Group& each) { return std::ranges::any_of(each.patterns, matches); });
        if (group == groups.end()) continue;
        group->signals.push_back(signal);
        shown.push_back(signal);
    }
    return shown;
}

/// Opens at the start of the first group's activity, a few microseconds wide.
std::string header(Time start) {
    constexpr double zoom = -18.5;  // GTKWave's scale: about 2 ns per pixel
    return fmt::format(
        "[dumpfile] \"wave.vcd\"\n[timestart] {}\n[size] 1700 1000\n*{:.6f} -1 {}\n[sst_expanded] 0\n[signals_width] "
        "430\n",
        std::max(start - 100_ns, Time{}).ps, zoom, replace_all(std::string(26, 'x'), "x", "-1 "));
}

}  // namespace

std::string make_gtkwave_view(const std::filesystem::path& view, const std::vector<Signal>& signals) {
    std::vector<const Signal*> changed;
    for (const Signal& signal : signals) {
        if (signal.first_change != Time::never()) changed.push_back(&signal);
    }
    std::ranges::stable_sort(changed, {}, &Signal::first_change);
    std::vector<Group> groups = read_groups(view);
    if (fill(groups, changed).empty()) groups = {{"Signals that changed", {}, changed}};
    std::erase_if(groups, [](const Group& group) { return group.signals.empty(); });

    std::string text = header(groups.empty() ? Time{} : groups.front().signals.front()->first_change);
    for (const Group& group : groups) {
        text += fmt::format("{}\n-{}\n", as_comment, group.title);
        for (const Signal* signal : group.signals) {
            text += signal->bits == 1 ? fmt::format("{}\n{}\n", as_bit, signal->path)
                                      : fmt::format("{}\n{}[{}:0]\n", as_decimal, signal->path, signal->bits - 1);
        }
    }
    return text;
}

}  // namespace twinbed
