#include "tb/bridge/control/client.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/bridge/net/asio.h"

// clang-format off
#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
// clang-format on

namespace twinbed::control {

namespace asio = boost::asio;
using asio::ip::tcp;
using net::ErrorCode;
using net::Wall;

class Client::Connection {
public:
    Connection(const net::Address& address, Wall::duration timeout) : name_(address.text()), timeout_(timeout) {
        ErrorCode error;
        const auto places = tcp::resolver(context_).resolve(address.host, std::to_string(address.port), error);
        if (!error) {
            asio::async_connect(socket_, places,
                                [&](const ErrorCode& result, const tcp::endpoint&) { error = result; });
            allow_time_for(0);
            run({});
        }
        if (error)
            fail(fmt::format("cannot be reached ({}); start 'twinbed serve' or the agent there", error.message()));
        socket_.set_option(tcp::no_delay(true));
        socket_.non_blocking(true);
        send(bytes_in(Greeting{}));
        if (const std::string fault = receive<Greeting>({}).fault(); !fault.empty()) fail(fault);
    }

    void send(std::span<const std::uint8_t> head, std::span<const std::uint8_t> body = {}) {
        allow_time_for(body.size());
        while (!head.empty() || !body.empty()) {
            ErrorCode error;
            const std::array parts{asio::buffer(head.data(), head.size()), asio::buffer(body.data(), body.size())};
            const std::size_t sent = socket_.write_some(parts, error);
            const std::size_t of_head = std::min(sent, head.size());
            head = head.subspan(of_head);
            body = body.subspan(sent - of_head);
            if (error) await(tcp::socket::wait_write, error, {});
        }
    }

    void receive(std::span<std::uint8_t> bytes, const std::function<void()>& meanwhile) {
        allow_time_for(bytes.size());
        while (!bytes.empty()) {
            ErrorCode error;
            bytes = bytes.subspan(socket_.read_some(asio::buffer(bytes.data(), bytes.size()), error));
            if (error) await(tcp::socket::wait_read, error, meanwhile);
        }
    }

    template <class Fixed>
    Fixed receive(const std::function<void()>& meanwhile) {
        std::array<std::uint8_t, sizeof(Fixed)> bytes{};
        receive(bytes, meanwhile);
        return decode<Fixed>(bytes);
    }

    [[noreturn]] void fail(const std::string& what) {
        ErrorCode ignored;
        socket_.close(ignored);
        context_.poll();  // a handler that is left refers to its caller's stack
        throw PeerError(name_ + " " + what);
    }

    Wall::duration timeout() const { return timeout_; }

private:
    void await(tcp::socket::wait_type type, const ErrorCode& error, const std::function<void()>& meanwhile) {
        if (error == asio::error::eof) fail("has closed the connection");
        if (error != asio::error::would_block) fail(fmt::format("is no longer connected ({})", error.message()));
        if (Wall::now() > deadline_) fail("is too slow");
        socket_.async_wait(type, [](const ErrorCode&) {});
        run(meanwhile);
    }

    /// One deadline for a whole message, or a peer could drip it for ever. It allows for a megabyte a second.
    void allow_time_for(std::size_t bytes) { deadline_ = Wall::now() + timeout_ + std::chrono::microseconds(bytes); }

    void run(const std::function<void()>& meanwhile) {
        constexpr std::chrono::milliseconds slice(100);
        context_.restart();
        while (context_.run_for(slice), !context_.stopped()) {
            if (Wall::now() > deadline_)
                fail(fmt::format("has been silent for {:g} s, or too slow",
                                 std::chrono::duration<double>(timeout_).count()));
            if (meanwhile) meanwhile();
        }
    }

    std::string name_;
    Wall::duration timeout_;
    Wall::time_point deadline_;
    asio::io_context context_{1};
    tcp::socket socket_{context_};
};

Client::Client(const net::Address& address, Wall::duration timeout)
    : connection_(std::make_unique<Connection>(address, timeout)) {}

Client::~Client() = default;

/// An access ends by itself, though a twin may first have to simulate much, and far slower than real time.
Wall::time_point Client::deadline_of(const Request& request) const {
    if (request.operation >= Operation::wait) return Wall::time_point::max();
    const std::chrono::nanoseconds gap((request.not_before - std::min(request.not_before, latest_)) / 1000);
    return Wall::now() + 30 * connection_->timeout() + 100 * gap;
}
Answer Client::call(Request request, std::span<const std::uint8_t> body) {
    request.size = static_cast<std::uint32_t>(body.size());
    connection_->send(bytes_in(request), body);
    Wall::time_point deadline = deadline_of(request);
    bool cancelled = false;
    const std::function<void()> meanwhile = [&] {
        if (!should_cancel || !should_cancel() || cancelled) return;
        cancelled = true;
        deadline = std::min(deadline, Wall::now() + connection_->timeout());
        connection_->send(bytes_in(Request{.operation = Operation::cancel}));
    };
    while (true) {
        Answer answer{connection_->receive<Reply>(meanwhile), {}};
        if (answer.size > largest_body || answer.status > Status::closing || answer.took > answer.now)
            connection_->fail("sent a reply that the control protocol does not have");
        answer.body.resize(answer.size);
        connection_->receive(answer.body, meanwhile);
        if (answer.status == Status::closing)
            connection_->fail("has ended the connection: " + printable(net::text_of(answer.body).substr(0, 500)));
        if (answer.status != Status::working) {
            latest_ = answer.now;
            return answer;
        }
        meanwhile();
        if (Wall::now() > deadline) connection_->fail("shows signs of life, but does not end a request");
    }
}

}  // namespace twinbed::control
