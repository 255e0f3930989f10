#pragma once

#include <array>
#include <cstring>
#include <span>

#include "tb/bridge/net/transport.h"

// The messages of docs/reference/protocol.md. Hosts are little-endian, as the protocol is.

namespace twinbed::control {

inline constexpr std::size_t largest_body = 16 << 20;
inline constexpr std::size_t largest_access = 4 << 10;  ///< of registers, and the body of hello
inline constexpr std::size_t largest_command = 64 << 10;
inline constexpr std::uint64_t no_timeout = UINT64_MAX;

struct Greeting {
    std::array<char, 8> magic{"TWINBED"};
    std::uint32_t version = 1;

    /// Completes "<the peer> ..." with what is wrong with its greeting. Empty if nothing is.
    std::string fault() const;
};

enum class Operation : std::uint16_t {
    hello = 1,
    read,
    write,
    peek,
    allocate,
    free,
    read_buffer,
    write_buffer,
    wait,
    poll,
    cancel,
    command,
};

enum class Status : std::uint32_t { ok, refused, timed_out, stalled, working, closing };

struct Request {
    std::uint32_t size = 0;
    Operation operation{};
    std::uint16_t device = 0;
    std::uint64_t not_before = 0;
    std::uint64_t address = 0;
    std::uint64_t count = 0;
};

struct Reply {
    std::uint32_t size = 0;
    Status status = Status::ok;
    std::uint64_t now = 0;
    std::uint64_t took = 0;
    std::uint64_t value = 0;
};

/// The body of a poll.
struct Poll {
    std::uint64_t mask = 0;
    std::uint64_t wanted = 0;
    std::uint64_t at_least = 0;
    std::uint64_t timeout = no_timeout;
    std::uint64_t interval = 0;
};

static_assert(sizeof(Greeting) == 12 && sizeof(Request) == 32 && sizeof(Reply) == 32 && sizeof(Poll) == 40);

template <class Fixed>
std::span<const std::uint8_t> bytes_in(const Fixed& value) {
    return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

/// From the start of bytes that are long enough.
template <class Fixed>
Fixed decode(std::span<const std::uint8_t> bytes) {
    Fixed value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
}

/// A header and its body.
template <class Header>
net::Message encode(Header header, std::span<const std::uint8_t> body = {}) {
    header.size = static_cast<std::uint32_t>(body.size());
    net::Message message(sizeof header + body.size());
    std::memcpy(message.data(), &header, sizeof header);
    if (!body.empty()) std::memcpy(&message[sizeof header], body.data(), body.size());
    return message;
}

/// The text of a file, or without a file that of the variable TWINBED_TOKEN. Empty if there is neither. Throws
/// InputError.
std::string read_token(const std::string& file);

}  // namespace twinbed::control
