#include "tb/workloads/traffic/capture_file.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <pcap/pcap.h>

#include "models/core/error.h"
#include "models/ethernet/headers.h"
#include "platforms/inputs.h"

namespace twinbed {
namespace {

using namespace ethernet;

constexpr std::size_t longest_packet = 262'144;

/// What stands before the network layer in each kind of capture.
struct LinkHeader {
    int link_type;
    std::size_t size;
    int type_offset;  // of the EtherType; without one, the IP version tells it
};

constexpr auto other_headers = std::to_array<LinkHeader>({{DLT_LINUX_SLL, 16, 14},
                                                          {DLT_LINUX_SLL2, 20, 0},
                                                          {DLT_NULL, 4, -1},
                                                          {DLT_LOOP, 4, -1},
                                                          {DLT_RAW, 0, -1},
                                                          {DLT_IPV4, 0, -1},
                                                          {DLT_IPV6, 0, -1}});

const LinkHeader* find_header(int link_type) {
    const auto* found = std::ranges::find(other_headers, link_type, &LinkHeader::link_type);
    return found == other_headers.end() ? nullptr : found;
}

pcap* open_capture(const std::string& path) {
    size_of_input(path);  // it is read twice, which a pipe cannot be
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    pcap* file = pcap_open_offline_with_tstamp_precision(path.c_str(), PCAP_TSTAMP_PRECISION_NANO, error.data());
    if (file) return file;
    throw InputError(
        fmt::format("cannot read '{}' as a capture ({}); save it as pcap or pcapng, uncompressed", path, error.data()));
}

}  // namespace

CaptureFile::CaptureFile(const std::string& path)
    : path_(path), file_(open_capture(path), pcap_close), link_type_(pcap_datalink(file_.get())) {
    if (link_type_ == DLT_EN10MB || find_header(link_type_)) return;
    throw InputError(fmt::format("'{}' holds {} packets; use a capture of Ethernet, raw IP, loopback or Linux's 'any'",
                                 path, pcap_datalink_val_to_description_or_dlt(link_type_)));
}

std::optional<CaptureFile::Frame> CaptureFile::next(std::uint64_t destination) {
    pcap_pkthdr* header = nullptr;
    const u_char* data = nullptr;
    const int status = pcap_next_ex(file_.get(), &header, &data);
    ++count_;
    if (status != 1) {
        cut_short_ = status == PCAP_ERROR && std::feof(pcap_file(file_.get())) != 0;
        if (status == PCAP_ERROR_BREAK || cut_short_) return std::nullopt;
        throw InputError(
            fmt::format("cannot read packet {} of '{}' ({}); have Wireshark save the packets of one interface", count_,
                        path_, pcap_geterr(file_.get())));
    }
    if (header->len > longest_packet) {
        throw InputError(fmt::format("packet {} of '{}' claims {} bytes, and the limit is {}; remove it", count_, path_,
                                     header->len, longest_packet));
    }
    bytes_.assign(data, data + header->caplen);
    bytes_.resize(std::max(header->len, header->caplen));
    if (link_type_ != DLT_EN10MB) add_ethernet_header(destination);
    return Frame{header->ts.tv_sec, header->ts.tv_usec, bytes_};
}

void CaptureFile::add_ethernet_header(std::uint64_t destination) {
    constexpr MacAddress source = 0x0200'0000'0001;
    const LinkHeader& old = *find_header(link_type_);
    bytes_.resize(std::max(bytes_.size(), old.size + 1));
    const int by_version = bytes_[old.size] >> 4 == 6 ? frame::ipv6_type : frame::ipv4_type;
    std::array<std::uint8_t, frame::header_size> header{};
    store_big<6>(&header[frame::destination], destination);
    store_big<6>(&header[frame::source], source);
    store_big<2>(&header[frame::type], old.type_offset < 0 ? by_version : load_big<2>(&bytes_[old.type_offset]));
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(old.size));
    bytes_.insert(bytes_.begin(), header.begin(), header.end());
}

}  // namespace twinbed
