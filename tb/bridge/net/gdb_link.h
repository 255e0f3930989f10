#pragma once

#include <memory>
#include <optional>
#include <string>

namespace twinbed::net {

/// The packets of GDB's remote protocol, on one connection to a loopback port.
class GdbLink {
public:
    static constexpr std::size_t largest_packet = 0x4000;

    /// Port 0 takes any that is free. Throws InputError.
    explicit GdbLink(int port);
    ~GdbLink();

    /// Says where it listens, and waits for the debugger. Returns false after Ctrl-C.
    bool accept();

    /// Waits for a packet. It is empty once the debugger has gone, or after Ctrl-C.
    std::optional<std::string> receive();
    void send(const std::string& packet);

    /// Whether the debugger has asked to stop the program, or has gone. It does not wait.
    bool wants_attention();

    void hang_up();

private:
    struct Sockets;
    bool is_readable();
    std::optional<char> next_byte();
    void put(const std::string& bytes);

    std::unique_ptr<Sockets> sockets_;
    std::string unread_;
    std::size_t read_ = 0;
    std::string last_sent_;
};

}  // namespace twinbed::net
