#include "tb/workloads/serial_port.h"

namespace twinbed {
namespace {

/// Calls `move` for each of `count` bytes, as a register allows.
bool as_allowed(Device& card, const char* level, std::size_t count, const std::function<void(std::size_t)>& move) {
    std::uint64_t allowed = 0;
    const Device::Condition any{.reg = card.find(level),
                                .wanted = 1,
                                .at_least = true,
                                .text = "is not 0",
                                .goes_on = [&](std::uint64_t value) {
                                    allowed = value;
                                    return true;
                                }};
    for (std::size_t done = 0; done < count; ++done, --allowed) {
        if (allowed == 0 && !card.wait_until(any)) return false;
        move(done);
    }
    return true;
}

}  // namespace

bool write_serial(Device& card, std::span<const std::uint8_t> bytes) {
    const RegisterRef data = card.find("port.DATA");
    return as_allowed(card, "port.ROOM", bytes.size(), [&](std::size_t at) { card.write(data, bytes[at]); });
}

bool read_serial(Device& card, std::span<std::uint8_t> bytes) {
    const RegisterRef data = card.find("port.DATA");
    return as_allowed(card, "port.LEVEL", bytes.size(),
                      [&](std::size_t at) { bytes[at] = static_cast<std::uint8_t>(card.read(data)); });
}

}  // namespace twinbed
