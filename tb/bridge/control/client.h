#pragma once

#include <functional>
#include <stdexcept>

#include "tb/bridge/control/wire.h"
#include "tb/bridge/net/address.h"

namespace twinbed::control {

/// The server cannot be reached, or has died, stalled or broken the protocol. The text names it.
class PeerError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Answer : Reply {
    net::Message body;
};

/// One connection to a server of the control protocol. Its calls block, and it needs no simulation.
class Client {
public:
    /// Connects and greets. `timeout` is the silence after which the server counts as dead. Throws PeerError.
    Client(const net::Address& address, net::Wall::duration timeout);
    ~Client();

    /// Sends a request, whose size this fills in, and returns the reply that ends it. The first has to be hello.
    /// Throws PeerError, after which the connection is closed.
    Answer call(Request request, std::span<const std::uint8_t> body = {});

    /// Asked now and then while a reply is awaited. Once it says yes, the request is cancelled.
    std::function<bool()> should_cancel;

private:
    class Connection;

    net::Wall::time_point deadline_of(const Request& request) const;

    std::unique_ptr<Connection> connection_;
    std::uint64_t latest_ = 0;  // by the server's clock
};

}  // namespace twinbed::control
