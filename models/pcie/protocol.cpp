#include "models/pcie/protocol.h"

#include <array>

namespace twinbed::pcie {
namespace {

/// The symbol times from one acknowledgement to the next: the specification's limit on its latency.
std::int64_t acknowledgement_interval(int generation, int lanes, std::int64_t mps) {
    constexpr std::int64_t tlp_overhead = 28;
    const std::int64_t internal_delay = generation == 1 ? 19 : generation == 2 ? 70 : 115;
    const std::int64_t tenths_when_small = lanes <= 4 ? 14 : lanes == 8 ? 25 : 30;
    const std::int64_t tenths_when_large = lanes <= 8 ? 10 : 20;
    return (mps + tlp_overhead) * (mps <= 256 ? tenths_when_small : tenths_when_large) / 10 / lanes + internal_delay;
}

}  // namespace

ByteRate tlp_rate(int generation, int lanes, std::int64_t mps) {
    constexpr std::array transfers_per_second{2.5e9, 5e9, 8e9, 16e9, 32e9};
    constexpr double dllp_bytes = 16;  // one acknowledgement and one credit update
    constexpr double clock_compensation = 4.0 / 1538;
    const double coding = generation <= 2 ? 8.0 / 10 : 128.0 / 130;
    const auto interval = static_cast<double>(acknowledgement_interval(generation, lanes, mps));
    const double raw = lanes * transfers_per_second.at(generation - 1) * coding / 8;
    return {raw * (1 - dllp_bytes / interval - clock_compensation)};
}

}  // namespace twinbed::pcie
