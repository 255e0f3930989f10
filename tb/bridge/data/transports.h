#pragma once

#include "tb/bridge/net/address.h"
#include "tb/bridge/net/transport.h"

// The real ends of the data bridges. Each has a thread that only empties its socket, so that nothing is lost while the
// simulation is busy. All throw InputError.

namespace twinbed::net {

/// A peer of a UDP transport is its IPv4 address and port.
constexpr std::uint64_t udp_peer(std::uint32_t ip, std::uint16_t port) { return std::uint64_t{ip} << 16 | port; }
constexpr std::uint32_t ip_of(std::uint64_t peer) { return static_cast<std::uint32_t>(peer >> 16); }
constexpr std::uint16_t port_of(std::uint64_t peer) { return static_cast<std::uint16_t>(peer); }

/// send() waits, so that datagrams leave no more often than every `spacing` on average.
std::unique_ptr<Transport> open_udp(Reactor& reactor, const Address& address, Wall::duration spacing);

/// Creates the device if there is none, and brings it up.
std::unique_ptr<Transport> open_tap(Reactor& reactor, const std::string& name);

/// Takes and sends the frames of an interface that exists.
std::unique_ptr<Transport> open_raw(Reactor& reactor, const std::string& name);

}  // namespace twinbed::net
