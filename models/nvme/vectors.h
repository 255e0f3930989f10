#pragma once

#include <optional>

#include "models/core/registers.h"

namespace twinbed::nvme {

/// The MSI-X table, and its array of pending bits.
class Vectors : Pinned {
public:
    static constexpr std::uint32_t table_offset = 0x2000;
    static constexpr std::uint32_t pending_offset = 0x3000;

    struct Message {
        std::uint64_t address;
        std::uint32_t data;
    };

    /// `unmasked` runs for a vector that was pending, and can now be raised.
    Vectors(RegisterBank& bank, int count, std::function<void(Time, int)> unmasked);

    int count() const { return address_.spec().count; }

    /// The write that signals a vector. A masked one becomes pending instead.
    std::optional<Message> raise(int vector);

    void forget_pending();

private:
    void write_control(Time now, std::size_t vector, std::uint64_t masked);

    std::function<void(Time, int)> unmasked_;
    Register address_;
    Register data_;
    Register control_;
    Register pending_;
};

}  // namespace twinbed::nvme
