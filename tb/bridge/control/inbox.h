#pragma once

#include <stdexcept>

#include "tb/bridge/control/wire.h"

namespace twinbed::control {

/// Cuts the bytes of one client into requests, and checks their order, their sizes and the token.
class Inbox {
public:
    /// Its text completes "<the client> ...". Nothing more may be received after it.
    struct Fault : std::runtime_error {
        using std::runtime_error::runtime_error;
    };

    /// The token must outlive it. If that is empty, none is asked for.
    explicit Inbox(const std::string& token) : token_(token), message_(sizeof(Greeting)) {}

    /// Where the next bytes go. It is never empty.
    std::span<std::uint8_t> room() { return std::span(message_).subspan(received_); }

    /// So many bytes have been put there. Returns the request that they complete, if any. Throws Fault.
    std::optional<net::Message> arrived(std::size_t size);

    void note_reply() { in_request_ = false; }

    bool has_said_hello() const { return has_said_hello_; }
    bool is_in_request() const { return in_request_; }
    bool is_in_message() const { return received_ > 0; }

private:
    enum class Stage { greeting, header, body };

    void expect(Stage stage, std::size_t size);
    void check(const Request& request) const;
    std::optional<net::Message> take_request();

    const std::string& token_;
    Stage stage_ = Stage::greeting;
    net::Message message_;
    std::size_t received_ = 0;
    bool has_said_hello_ = false;
    bool in_request_ = false;
    bool cancelled_ = false;
};

}  // namespace twinbed::control
