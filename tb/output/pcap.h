#pragma once

#include "models/core/probe.h"
#include "tb/output/files.h"
#include "tb/output/time_order.h"

struct pcap_dumper;

namespace twinbed {

/// Writes the frames of one capture point to a pcap file with nanosecond times, which count from the run's start.
class PcapWriter final : CaptureSink, Pinned {
public:
    PcapWriter(Capture& capture, const std::filesystem::path& path, Window window);

    /// Throws OutputError.
    void close(Time end);

private:
    struct Frame {
        Time time;
        int source;
        std::vector<std::uint8_t> bytes;
    };

    void frame(Time time, int direction, std::span<const std::uint8_t> bytes) override;
    void write(const Frame& frame);

    OutputFile file_;
    Window window_;
    pcap_dumper* dumper_ = nullptr;
    TimeOrder<Frame> frames_{[this](const Frame& frame) { write(frame); }};
};

}  // namespace twinbed
