#pragma once

#include <cstdint>
#include <string>

namespace twinbed::net {

/// An address of this computer or of a real peer, and never one inside a platform.
struct Address {
    std::string host;
    std::uint16_t port = 0;

    /// Takes HOST:PORT, [IPv6]:PORT, or a port alone for loopback. Throws InputError.
    static Address parse(const std::string& text);

    std::string text() const;
};

}  // namespace twinbed::net
