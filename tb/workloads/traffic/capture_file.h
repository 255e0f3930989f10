#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

struct pcap;

namespace twinbed {

/// Reads a pcap or pcapng file, one packet at a time, as Ethernet frames.
class CaptureFile {
public:
    struct Frame {
        std::int64_t seconds;
        std::int64_t nanoseconds;
        std::span<const std::uint8_t> bytes;  ///< valid until the next call
    };

    /// Both throw InputError.
    explicit CaptureFile(const std::string& path);

    /// Bytes that the capture left out are zeros. A packet without an Ethernet header gets one for this address.
    std::optional<Frame> next(std::uint64_t destination);

    /// Whether the file has ended in the middle of a packet, as it does when the capture is killed.
    bool was_cut_short() const { return cut_short_; }

private:
    void add_ethernet_header(std::uint64_t destination);

    std::string path_;
    std::unique_ptr<pcap, void (*)(pcap*)> file_;
    int link_type_ = 0;
    std::int64_t count_ = 0;
    bool cut_short_ = false;
    std::vector<std::uint8_t> bytes_;
};

}  // namespace twinbed
