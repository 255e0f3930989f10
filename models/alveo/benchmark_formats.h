#pragma once

#include <cstdint>

namespace twinbed::alveo {

/// The traffic generator's `mode` register.
enum class GeneratorMode { producer, latency, loopback, consumer };

/// The fields below are little-endian numbers of this many bytes.
inline constexpr int field_size = 5;

/// Byte offsets in a generator's payload.
namespace stamp {
inline constexpr int id = 0, sent_at = 5, total = 10, latency_size = 18;
}

/// Byte offsets in a summary record, which goes from a generator to its collector.
namespace record {
inline constexpr int id = 0, sent_at = 5, received_at = 10, size = 16;
}

/// A generator gives up on its replies after this many cycles without one.
constexpr std::int64_t receive_timeout = 150'000'000;

}  // namespace twinbed::alveo
