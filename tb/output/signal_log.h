#pragma once

#include <filesystem>
#include <memory>

#include "models/core/track.h"
#include "tb/output/time_order.h"

namespace twinbed {

struct Signal {
    std::string path;
    int bits = 1;
    std::int64_t value = 0;
    Time first_change = Time::never();  ///< inside the window
    const Track* track = nullptr;       ///< if its values stand for labels
};

/// A file format for signals. It gets their values in time order, and only when they have changed.
class SignalWriter {
public:
    virtual ~SignalWriter() = default;

    /// The signals have the values with which the window opens.
    virtual void begin(Time time, const std::vector<Signal>& signals) = 0;
    virtual void change(Time time, int index, const Signal& signal) = 0;

    /// Throws OutputError.
    virtual void end(Time time, const std::vector<Signal>& signals) = 0;
};

/// Turns what probes report into the values of signals, for any number of writers.
class SignalLog final : ProbeSink, Pinned {
public:
    /// One that `begins_late` has missed what its levels had risen by, so it keeps them from falling below 0.
    SignalLog(const std::vector<Probe*>& probes, Window window, bool begins_late,
              std::vector<std::unique_ptr<SignalWriter>> writers);

    /// Returns why files could not be written.
    std::vector<std::string> close(Time end);

private:
    struct Change {
        Time time;
        int source;
        bool relative;
        std::int64_t value;
    };

    void change(int signal, Time time, std::int64_t value, bool relative) override;
    void apply(const Change& change);
    void begin();
    void write_instant();

    Window window_;
    bool begins_late_;
    std::vector<std::unique_ptr<SignalWriter>> writers_;
    std::vector<Signal> signals_;
    std::vector<std::pair<int, std::int64_t>> touched_;  // at this instant, each with its value before
    Time instant_;
    bool begun_ = false;
    TimeOrder<Change> changes_{[this](const Change& change) { apply(change); }};
};

/// A GTKWave save file whose signal names may hold * and ?.
struct WaveView {
    std::filesystem::path file;
    bool shows_rest = false;  ///< whether the signals that it does not name follow
};

/// Writes wave.vcd, and beside it wave.gtkw from the view of the scenario's family.
std::unique_ptr<SignalWriter> make_vcd_writer(const std::filesystem::path& folder, const WaveView& view);

/// Writes timeline.json in the Trace Event format, which Perfetto opens.
std::unique_ptr<SignalWriter> make_timeline_writer(const std::filesystem::path& folder);

}  // namespace twinbed
