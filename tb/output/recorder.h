#pragma once

#include <deque>
#include <optional>

#include "platforms/platform.h"
#include "tb/output/pcap.h"
#include "tb/output/signal_log.h"

namespace twinbed {

struct RecordOptions {
    bool wave = false;
    bool pcap = false;
    bool timeline = false;
    std::vector<std::string> signals;
    std::string window;
};

/// The waveform, timeline and captures of a run.
class Recorder : Pinned {
public:
    /// Throws InputError for a bad window, or a pattern that matches nothing.
    Recorder(const Platform& platform, const RecordOptions& options);
    ~Recorder();

    std::vector<std::string> files() const;

    /// Throws OutputError. `late` is the time, for a recording that begins during the run.
    void open(const std::filesystem::path& folder, const std::string& scenario, std::optional<Time> late = {});

    /// Returns why files could not be written. The others are whole.
    [[nodiscard]] std::vector<std::string> close(Time end);

private:
    RecordOptions options_;
    Window window_;
    std::vector<Probe*> probes_;
    std::vector<Capture*> captures_;
    std::optional<SignalLog> log_;
    std::deque<PcapWriter> pcaps_;
};

}  // namespace twinbed
