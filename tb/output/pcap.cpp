#include "tb/output/pcap.h"

#include <cerrno>

#include <pcap/pcap.h>

namespace twinbed {
namespace {

constexpr int longest_capture = 262'144;

}  // namespace

PcapWriter::PcapWriter(Capture& capture, const std::filesystem::path& path, Window window)
    : file_(path, OutputFile::Kind::recording), window_(window) {
    pcap_t* format = pcap_open_dead_with_tstamp_precision(DLT_EN10MB, longest_capture, PCAP_TSTAMP_PRECISION_NANO);
    // A dumper is only the stream, so closing the file is all that it needs.
    file_.write_through(sizeof(pcap_file_header),
                        [&](std::FILE* stream) { dumper_ = pcap_dump_fopen(format, stream); });
    pcap_close(format);
    if (!dumper_) throw OutputError(path, errno);
    capture.record_to(*this);
}

void PcapWriter::frame(Time time, int direction, std::span<const std::uint8_t> bytes) {
    if (time >= window_.from && time < window_.to) frames_.add({time, direction, {bytes.begin(), bytes.end()}});
}

void PcapWriter::write(const Frame& frame) {
    pcap_pkthdr header{};
    header.ts.tv_sec = frame.time.ps / (1_s).ps;
    header.ts.tv_usec = frame.time.ps % (1_s).ps / (1_ns).ps;  // nanoseconds, in this format
    header.len = frame.bytes.size();
    header.caplen = std::min<std::uint32_t>(header.len, longest_capture);
    constexpr std::size_t stored_header = 16;
    file_.write_through(stored_header + header.caplen, [&](std::FILE* /*stream*/) {
        pcap_dump(reinterpret_cast<u_char*>(dumper_), &header, frame.bytes.data());
    });
}

void PcapWriter::close(Time end) {
    frames_.release(end + 1_ps);
    file_.close();
}

}  // namespace twinbed
