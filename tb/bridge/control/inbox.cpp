#include "tb/bridge/control/inbox.h"

#include <utility>

#include <fmt/core.h>

namespace twinbed::control {
namespace {

/// Takes as long wherever the two differ.
bool is_token(std::span<const std::uint8_t> given, const std::string& token) {
    std::size_t difference = given.size() ^ token.size();
    for (std::size_t at = 0; at < given.size(); ++at)
        difference |= given[at] ^ static_cast<std::uint8_t>(token[at % token.size()]);
    return difference == 0;
}

std::size_t largest_body_of(Operation operation) {
    if (operation == Operation::write_buffer) return largest_body;
    return operation == Operation::command ? largest_command : largest_access;
}

}  // namespace

std::optional<net::Message> Inbox::arrived(std::size_t size) {
    received_ += size;
    if (stage_ == Stage::header && room().empty()) {
        const auto request = decode<Request>(message_);
        check(request);
        expect(Stage::body, request.size);
    }
    if (!room().empty()) return std::nullopt;
    std::optional<net::Message> request;
    if (stage_ == Stage::body) {
        request = take_request();
    } else if (const std::string fault = decode<Greeting>(message_).fault(); !fault.empty()) {
        throw Fault(fault);
    }
    expect(Stage::header, sizeof(Request));
    return request;
}

void Inbox::expect(Stage stage, std::size_t size) {
    stage_ = stage;
    received_ = stage == Stage::body ? sizeof(Request) : 0;
    message_.resize(received_ + size);
}

void Inbox::check(const Request& request) const {
    if (!has_said_hello_ && request.operation != Operation::hello) throw Fault("did not begin with hello");
    if (request.size > largest_body_of(request.operation)) {
        throw Fault(fmt::format("announced a body of {} bytes, where the limit is {}", request.size,
                                largest_body_of(request.operation)));
    }
    if (in_request_ && request.operation != Operation::cancel) throw Fault("sent a request before the last had ended");
}

std::optional<net::Message> Inbox::take_request() {
    const auto request = decode<Request>(message_);
    if (request.operation == Operation::hello) {
        if (!token_.empty() && !is_token(std::span(message_).subspan(sizeof request), token_))
            throw Fault("has no token, or a wrong one; give it the server's, in a token file or TWINBED_TOKEN");
        has_said_hello_ = true;
        message_ = encode(request);
    }
    // One cancel for each request is enough, and keeps the queue short.
    const bool is_cancel = request.operation == Operation::cancel;
    if (is_cancel && (!in_request_ || cancelled_)) return std::nullopt;
    cancelled_ = is_cancel;
    in_request_ = true;
    return std::exchange(message_, {});
}

}  // namespace twinbed::control
