#include "tb/output/signal_log.h"

#include "tb/output/files.h"

namespace twinbed {

SignalLog::SignalLog(const std::vector<Probe*>& probes, Window window, bool begins_late,
                     std::vector<std::unique_ptr<SignalWriter>> writers)
    : window_(window), begins_late_(begins_late), writers_(std::move(writers)) {
    for (Probe* probe : probes) {
        probe->record_to(*this, static_cast<int>(signals_.size()));
        signals_.push_back({.path = probe->path(),
                            .bits = probe->bits(),
                            .value = begins_late ? probe->latest() : 0,
                            .track = dynamic_cast<Track*>(probe)});
    }
}

void SignalLog::change(int signal, Time time, std::int64_t value, bool relative) {
    if (time >= window_.to) return;
    if (time > window_.from || begun_ || begins_late_)
        return changes_.add({std::max(time, window_.from), signal, relative, value});
    // Only the outcome matters before the window: sums need no order, and one probe is set in time order.
    signals_[signal].value = relative ? signals_[signal].value + value : value;
}

void SignalLog::begin() {
    begun_ = true;
    for (const auto& writer : writers_) writer->begin(window_.from, signals_);
}

void SignalLog::apply(const Change& change) {
    if (!begun_) begin();
    if (change.time != instant_) write_instant();
    instant_ = change.time;
    std::int64_t& value = signals_[change.source].value;
    if (touched_.empty() || touched_.back().first != change.source) touched_.emplace_back(change.source, value);
    value = change.relative ? value + change.value : change.value;
    if (begins_late_ && change.relative) value = std::max<std::int64_t>(value, 0);
}

void SignalLog::write_instant() {
    for (const auto& [index, before] : touched_) {
        Signal& signal = signals_[index];
        if (signal.value == before) continue;
        signal.first_change = std::min(signal.first_change, instant_);
        for (const auto& writer : writers_) writer->change(instant_, index, signal);
    }
    touched_.clear();
}

std::vector<std::string> SignalLog::close(Time end) {
    end = std::clamp(end, window_.from, window_.to);
    changes_.release(end + 1_ps);
    if (!begun_) begin();
    write_instant();
    std::vector<std::string> failures;
    for (const auto& writer : writers_) try_to_write(failures, [&] { writer->end(end, signals_); });
    return failures;
}

}  // namespace twinbed
