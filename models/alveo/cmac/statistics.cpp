#include "models/alveo/cmac/statistics.h"

#include <fmt/core.h>

namespace twinbed::alveo {
namespace {

constexpr std::int64_t shortest_frame = 64;
constexpr auto size_class_ends =
    std::to_array<std::int64_t>({64, 127, 255, 511, 1023, 1518, 1522, 1548, 2047, 4095, 8191, 9215});

}  // namespace

CmacStatistics::CmacStatistics(Scope* cmac, KernelRegisters& registers, std::uint32_t base, Direction direction)
    : Scope(cmac),
      packets_(this, direction == Direction::tx ? "tx_packets" : "rx_packets", "Frames, good or bad"),
      bytes_(this, direction == Direction::tx ? "tx_bytes" : "rx_bytes", "Their bytes, with the FCS") {
    const bool tx = direction == Direction::tx;
    const auto add = [&](std::uint32_t offset, const std::string& name, const std::string& doc, std::size_t index) {
        registers.add(base + offset, (tx ? "stat_tx_" : "stat_rx_") + name, doc,
                      Register::shows([this, index](Time) { return snapshot_[index]; }, 64));
    };
    const auto add_total = [&](std::size_t index, const std::string& name, const std::string& doc) {
        add((tx ? 0x500 : 0x608) + 8 * index, "total_" + name, doc, index);
    };
    add_total(packets, "packets", "Frames");
    add_total(good_packets, "good_packets", "Frames without an error");
    add_total(bytes, "bytes", "Bytes, with the FCS");
    add_total(good_bytes, "good_bytes", "Bytes of frames without an error");
    add_total(first_size_class, "packets_64B", "Frames of that size");
    for (std::size_t size_class = 1; size_class < size_class_ends.size(); ++size_class) {
        add_total(first_size_class + size_class,
                  fmt::format("packets_{}_{}B", size_class_ends[size_class - 1] + 1, size_class_ends[size_class]),
                  "Frames of that size");
    }
    add_total(large, "packets_large", "Frames of more than 9,215 bytes");
    add_total(small, "packets_small", "Frames of less than 64 bytes");
    add(tx ? 0x5B8 : 0x6C0, "total_bad_fcs", "Frames with a bad FCS", bad_fcs_any);
    add(tx ? 0x5F0 : 0x6F8, "pause", "Always 0: VNx is built without pause frames", never);
    add(tx ? 0x5F8 : 0x700, "user_pause", "Always 0", never);
    if (tx) return;
    add_total(undersize, "packets_undersize", "Short frames with a good FCS");
    add_total(fragmented, "packets_fragmented", "Short frames with a bad FCS");
    add_total(oversize, "packets_oversize", "Long frames with a good FCS");
    add_total(too_long, "packets_toolong", "Frames of more than 9,600 bytes");
    add_total(jabber, "packets_jabber", "Long frames with a bad FCS");
    add(0x6C8, "packets_bad_fcs", "Frames of a valid size with a bad FCS", bad_fcs_sized);
    add(0x6D0, "stomped_fcs", "Always 0: no model stomps an FCS", never);
}

void CmacStatistics::count_unusual(std::int64_t size, bool bad_fcs) {
    if (bad_fcs) return classify(size, true, 1);
    classify(std::exchange(usual_size_, size), false, std::exchange(usual_count_, 1));
}

void CmacStatistics::classify(std::int64_t size, bool bad_fcs, std::int64_t count) {
    live_[packets] += count;
    live_[bytes] += count * size;
    const auto size_class = std::ranges::lower_bound(size_class_ends, size) - size_class_ends.begin();
    live_[size < shortest_frame ? std::ptrdiff_t{small} : first_size_class + size_class] += count;
    if (bad_fcs) live_[bad_fcs_any] += count;
    if (size < shortest_frame) {
        live_[bad_fcs ? fragmented : undersize] += count;
    } else if (size > longest_frame) {
        live_[too_long] += count;
        live_[bad_fcs ? jabber : oversize] += count;
    } else if (bad_fcs) {
        live_[bad_fcs_sized] += count;
    } else {
        live_[good_packets] += count;
        live_[good_bytes] += count * size;
    }
}

void CmacStatistics::show(Snapshot& snapshot) {
    snapshot.same(live_[packets], "carries frames of several sizes");
    snapshot.counts(usual_count_);
}

void CmacStatistics::tick() {
    classify(usual_size_, false, std::exchange(usual_count_, 0));
    snapshot_ = std::exchange(live_, {});
}

}  // namespace twinbed::alveo
