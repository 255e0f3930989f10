#pragma once

#include "tb/bridge/net/address.h"
#include "tb/bridge/net/transport.h"

namespace twinbed::control {

inline constexpr std::size_t most_connections = 64;

/// The server's sockets. They greet, check the token and the sizes, and keep the deadlines, so the inputs are whole
/// requests of peers that may make them. A hello comes without its token. `timeout` is how long a peer may leave a
/// message unfinished or a reply unread. Throws InputError.
std::unique_ptr<net::Transport> listen(net::Reactor& reactor, const net::Address& address, const std::string& token,
                                       net::Wall::duration timeout);

}  // namespace twinbed::control
