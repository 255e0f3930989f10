#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace boost::asio {
class io_context;
}

namespace twinbed::net {

using Wall = std::chrono::steady_clock;
using Message = std::vector<std::uint8_t>;

inline Message message_of(std::string_view text) { return {text.begin(), text.end()}; }
inline std::string text_of(const Message& message) { return {message.begin(), message.end()}; }

/// Something that has come from outside the simulation. Recordings hold these numbers.
struct Input {
    enum class Kind : std::uint8_t {
        data = 0,
        left = 1,    ///< the peer has closed its connection
        failed = 2,  ///< the bytes say how; a connection has been closed
        lost = 3,    ///< `peer` is the number of messages for which this computer had no room
        stalled = 4  ///< the simulation has nothing left to do
    };

    Kind kind = Kind::data;
    std::uint64_t peer = 0;
    Message bytes{};
    bool flag = false;  ///< for a request, that nothing was left to do; for a reply, that Ctrl-C had come
};

/// The real end of a bridge, which passes whole messages.
class Transport {
public:
    virtual ~Transport() = default;

    /// For people, such as "127.0.0.1:7420" or "TAP device twinbed0".
    virtual std::string address() const = 0;

    /// Does not wait.
    virtual std::optional<Input> take() = 0;

    virtual void send(std::uint64_t peer, Message bytes) = 0;

    /// Called often, after the reactor has been polled.
    virtual void keep_deadlines() {}
};

/// Runs the transports' handlers in the simulation's own thread.
class Reactor {
public:
    Reactor();
    ~Reactor();

    /// Runs those that are ready.
    void poll();

    /// Sleeps until one has run, or for this long.
    void wait(Wall::duration longest);

    boost::asio::io_context& context();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace twinbed::net
