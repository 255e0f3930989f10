#pragma once

#include <memory>
#include <optional>
#include <string>

namespace twinbed::net {

/// The packets of GDB's remote protocol, on one connection.
class GdbLink {
public:
    static constexpr std::size_t largest_packet = 0x4000;

    virtual ~GdbLink() = default;

    /// Says where it listens, and waits for the debugger. Returns false after Ctrl-C.
    virtual bool accept() = 0;

    /// Waits for a packet. It is empty once the debugger has gone, or after Ctrl-C.
    std::optional<std::string> receive();
    void send(const std::string& packet);

    /// Whether the debugger has asked to stop the program, or has gone. It does not wait.
    bool wants_attention();

    virtual void hang_up() = 0;

private:
    /// Waits for bytes. There are none once the debugger has gone, or after Ctrl-C.
    virtual std::string read_some() = 0;

    /// Whether that would not wait. The end of the connection counts as something to read.
    virtual bool is_readable() = 0;
    virtual void put(const std::string& bytes) = 0;

    std::optional<char> next_byte();

    std::string unread_;
    std::size_t read_ = 0;
    std::string last_sent_;
};

/// On a loopback port; 0 takes any that is free. Throws InputError.
std::unique_ptr<GdbLink> listen_for_gdb(int port);

}  // namespace twinbed::net
