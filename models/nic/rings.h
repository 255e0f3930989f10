#pragma once

#include <array>

#include "models/core/bytes.h"
#include "models/core/time.h"

// What the NIC and its driver exchange in memory. Sizes and protocol are those of mlx5, so the traffic on PCIe is the
// same, but the fields are the twin's own. All counts run from 0 and never wrap.

namespace twinbed::nic {

/// A buffer that software has posted.
struct ReceiveDescriptor {
    static constexpr std::int64_t size = 16;
    using Raw = std::array<std::uint8_t, size>;

    std::uint64_t address = 0;
    std::int64_t length = 0;

    Raw encode() const {
        Raw raw{};
        store_big<4>(raw.data(), length);
        store_big<8>(&raw[8], address);
        return raw;
    }

    static ReceiveDescriptor decode(const std::uint8_t* raw) {
        return {load_big<8>(raw + 8), static_cast<std::int64_t>(load_big<4>(raw))};
    }
};

/// A frame that software wants sent.
struct SendDescriptor {
    static constexpr std::int64_t size = 64;
    using Raw = std::array<std::uint8_t, size>;

    std::int64_t number = 0;  ///< among those of its queue
    std::uint64_t address = 0;
    std::int64_t length = 0;
    bool wants_completion = false;
    bool wants_checksums = false;

    Raw encode() const {
        Raw raw{};
        store_big<8>(raw.data(), number);
        store_big<8>(&raw[8], address);
        store_big<4>(&raw[16], length);
        raw[20] = int{wants_completion} | int{wants_checksums} << 1;
        return raw;
    }

    static SendDescriptor decode(const std::uint8_t* raw) {
        return {static_cast<std::int64_t>(load_big<8>(raw)), load_big<8>(raw + 8),
                static_cast<std::int64_t>(load_big<4>(raw + 16)), (raw[20] & 1) != 0, (raw[20] & 2) != 0};
    }
};

/// An entry of a completion queue.
struct Completion {
    static constexpr std::int64_t size = 64;
    using Raw = std::array<std::uint8_t, size>;

    std::int64_t number = 0;      ///< among the entries of its queue
    std::int64_t descriptor = 0;  ///< the number of the descriptor that is complete
    std::int64_t length = 0;
    std::uint32_t hash = 0;
    Time timestamp;  ///< when the frame left the NIC, for memory or for the wire
    bool owner = false;

    /// The bit flips with each lap, and so shows that an entry is new. A queue of zeros is empty.
    static bool owner_of(std::int64_t number, std::int64_t entries) { return (number & entries) == 0; }

    Raw encode() const {
        Raw raw{};
        store_big<4>(&raw[12], hash);
        store_big<8>(&raw[24], number);
        store_big<8>(&raw[32], descriptor);
        store_big<4>(&raw[44], length);
        store_big<8>(&raw[48], timestamp.ps);
        raw[63] = int{owner};
        return raw;
    }

    static Completion decode(const std::uint8_t* raw) {
        return {
            static_cast<std::int64_t>(load_big<8>(raw + 24)),       static_cast<std::int64_t>(load_big<8>(raw + 32)),
            static_cast<std::int64_t>(load_big<4>(raw + 44)),       static_cast<std::uint32_t>(load_big<4>(raw + 12)),
            Time{static_cast<std::int64_t>(load_big<8>(raw + 48))}, (raw[63] & 1) != 0};
    }
};

/// The count of posted descriptors, which software publishes in memory, the lowest byte first.
inline constexpr std::int64_t doorbell_record_size = 8;

/// The bus addresses of a queue's two rings.
struct Rings {
    std::int64_t entries = 0;  ///< of each; a power of two
    std::uint64_t descriptors = 0;
    std::uint64_t completions = 0;

    std::int64_t slot_of(std::int64_t number) const { return number & (entries - 1); }
    std::uint64_t completion(std::int64_t number) const { return completions + slot_of(number) * Completion::size; }
};

}  // namespace twinbed::nic
