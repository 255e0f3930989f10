#pragma once

// Only for sources: Asio is slow to compile.

// clang-format off
#include <utility>  // which Boost 1.74 forgets under C++20
// clang-format on

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/address.hpp>

#include "tb/bridge/net/address.h"

namespace twinbed::net {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

template <class Endpoint>
Address address_of(const Endpoint& endpoint) {
    return {endpoint.address().to_string(), endpoint.port()};
}

/// Both throw InputError. Names are not looked up, so that what is listened on is what was written.
asio::ip::address own_ip(const Address& address);
[[noreturn]] void refuse_to_listen(const Address& address, const ErrorCode& error);

}  // namespace twinbed::net
