#include "tb/output/recorder.h"

#include <fmt/core.h>

#include "models/core/agenda.h"
#include "models/core/text.h"
#include "platforms/library.h"

namespace twinbed {
namespace {

Window parse_window(const std::string& text) {
    const std::size_t dots = text.find("..");
    if (dots == std::string::npos) throw InputError("write FROM..TO, such as 1ms..1.1ms; either side may be left out");
    const auto bound = [](std::string_view side, Time open) {
        if (trim(side).empty()) return open;
        return Time::from_seconds(std::clamp(parse_quantity(side, Unit::time), 0.0, longest_run.seconds()));
    };
    const Window window{bound(text.substr(0, dots), {}), bound(text.substr(dots + 2), Time::never())};
    if (window.from >= window.to) throw InputError("the window must end after it starts");
    return window;
}

/// A pattern also selects everything inside what it names.
bool selects(const std::string& pattern, const std::string& path) {
    return glob_matches(pattern, path) || glob_matches(pattern + ".*", path);
}

template <class Kind>
std::vector<Kind*> select(const Platform& platform, const std::vector<std::string>& patterns) {
    std::vector<Kind*> chosen = platform.declared<Kind>();
    std::erase_if(chosen, [&](const Kind* declared) {
        return !patterns.empty() && std::ranges::none_of(patterns, [&](const std::string& pattern) {
            return selects(pattern, declared->path());
        });
    });
    return chosen;
}

void check_pattern(const Platform& platform, const std::string& pattern) {
    if (!select<Probe>(platform, {pattern}).empty() || !select<Capture>(platform, {pattern}).empty()) return;
    std::vector<std::string> names;
    for (const Probe* probe : platform.declared<Probe>()) names.insert(names.end(), {probe->place(), probe->path()});
    throw InputError({"--signals " + pattern}, "no signal matches; " + suggest(pattern, names));
}

/// The family is the folder that a scenario is in, or the first word of a served platform's name. A scenario of the
/// user's gets the first shipped view, and then the rest, since that view knows none of the user's own models.
WaveView view_for(const std::string& scenario) {
    const std::filesystem::path folder = data_folder() / "waveforms";
    const std::filesystem::path own = folder / (scenario.substr(0, scenario.find_first_of("/-")) + ".gtkw");
    std::error_code unreachable;
    return std::filesystem::exists(own, unreachable) ? WaveView{own} : WaveView{folder / "vnx.gtkw", true};
}

}  // namespace

Recorder::Recorder(const Platform& platform, const RecordOptions& options) : options_(options) {
    if (!options.wave && !options.pcap && !options.timeline && (!options.window.empty() || !options.signals.empty())) {
        throw InputError("--signals and --window limit a recording; add --wave, --pcap or --timeline");
    }
    if (!options.window.empty())
        window_ = located_at({"--window " + options.window}, [&] { return parse_window(options.window); });
    for (const std::string& pattern : options.signals) check_pattern(platform, pattern);
    if (options.wave || options.timeline) probes_ = select<Probe>(platform, options.signals);
    if (!options.pcap) return;
    // Patterns that name no link are meant for the waveform.
    captures_ = select<Capture>(platform, options.signals);
    if (captures_.empty()) captures_ = platform.declared<Capture>();
}

Recorder::~Recorder() {
    for (std::size_t index = 0; index < pcaps_.size(); ++index) captures_[index]->stop_recording();
    if (!log_) return;
    for (Probe* probe : probes_) probe->stop_recording();
}
std::vector<std::string> Recorder::files() const {
    std::vector<std::string> names;
    if (options_.wave) names = {"wave.vcd", "wave.gtkw"};
    if (options_.timeline) names.emplace_back("timeline.json");
    for (const Capture* capture : captures_) names.push_back(capture->place() + ".pcap");
    return names;
}

void Recorder::open(const std::filesystem::path& folder, const std::string& scenario, std::optional<Time> late) {
    window_.from = late.value_or(window_.from);
    if (!files().empty()) agenda.fast_forward.spare(window_.from, window_.to);
    std::vector<std::unique_ptr<SignalWriter>> writers;
    if (options_.wave) writers.push_back(make_vcd_writer(folder, view_for(scenario)));
    if (options_.timeline) writers.push_back(make_timeline_writer(folder));
    if (!writers.empty()) log_.emplace(probes_, window_, late.has_value(), std::move(writers));
    for (Capture* capture : captures_) pcaps_.emplace_back(*capture, folder / (capture->place() + ".pcap"), window_);
}

std::vector<std::string> Recorder::close(Time end) {
    if (!files().empty()) agenda.fast_forward.spare({}, end);
    std::vector<std::string> failures;
    if (log_) failures = log_->close(end);
    for (PcapWriter& pcap : pcaps_) try_to_write(failures, [&] { pcap.close(end); });
    return failures;
}

}  // namespace twinbed
