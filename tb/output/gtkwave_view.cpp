#include "tb/output/gtkwave_view.h"

#include <fstream>

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed {
namespace {

// GTKWave's flags for the lines that follow them.
constexpr const char* as_comment = "@200";
constexpr const char* as_hex = "@22";
constexpr const char* as_decimal = "@24";
constexpr const char* as_bit = "@28";
constexpr const char* as_text = "@820";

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

/// Moves signals from `changed` to the groups.
void fill(std::vector<Group>& groups, std::vector<const Signal*>& changed) {
    for (Group& group : groups) {
        for (const std::string& pattern : group.patterns) {
            const auto matches = [&](const Signal* signal) { return glob_matches(pattern, signal->path); };
            std::ranges::copy_if(changed, std::back_inserter(group.signals), matches);
            std::erase_if(changed, matches);
        }
    }
    std::erase_if(groups, [](const Group& group) { return group.signals.empty(); });
}

/// A view that starts at time 0 asks to show all that was recorded.
bool shows_all(const std::filesystem::path& view) {
    std::ifstream file(view);
    for (std::string line; std::getline(file, line);) {
        if (line == "[timestart] 0") return true;
    }
    return false;
}

std::string header(Window shown) {
    constexpr double steps_per_screen = 4.5;  // GTKWave's zoom is the logarithm of the time in about 200 pixels
    const double zoom = -std::log2(std::max(static_cast<double>((shown.to - shown.from).ps) / steps_per_screen, 1.0));
    return fmt::format(
        "[dumpfile] \"wave.vcd\"\n[timestart] {}\n[size] 1600 900\n*{:.6f} -1 {}\n[sst_expanded] 0\n[signals_width] "
        "430\n",
        shown.from.ps, zoom, replace_all(std::string(26, 'x'), "x", "-1 "));
}

/// GTKWave shows only what follows a name's last dot, so each signal gets an alias without dots.
std::string lines_for(const Signal& signal) {
    const std::string range = signal.bits == 1 ? "" : fmt::format("[{}:0]", signal.bits - 1);
    const bool is_word = signal.path.ends_with(".address") || signal.path.ends_with(".data");
    const char* as_number = signal.bits == 1 ? as_bit : is_word ? as_hex : as_decimal;
    return fmt::format("{}\n+{{{}}} {}{}\n", signal.track ? as_text : as_number, replace_all(signal.path, ".", "/"),
                       signal.path, range);
}

}  // namespace

std::string make_gtkwave_view(const WaveView& view, const std::vector<Signal>& signals, Window recorded) {
    std::vector<const Signal*> changed;
    for (const Signal& signal : signals) {
        if (signal.first_change != Time::never()) changed.push_back(&signal);
    }
    std::ranges::stable_sort(changed, {}, &Signal::first_change);
    std::vector<Group> groups = read_groups(view.file);
    fill(groups, changed);
    if ((groups.empty() || view.shows_rest) && !changed.empty())
        groups.push_back({groups.empty() ? "Signals that changed" : "Other signals", {}, changed});

    // Otherwise it opens on the first microseconds of the first group's activity.
    const Time start =
        std::max(groups.empty() ? Time{} : groups.front().signals.front()->first_change - 300_ns, Time{});
    std::string text = header(shows_all(view.file) ? recorded : Window{start, start + 1700_ns});
    for (const Group& group : groups) {
        text += fmt::format("{}\n-{}\n", as_comment, group.title);
        for (const Signal* signal : group.signals) text += lines_for(*signal);
    }
    return text;
}

}  // namespace twinbed
