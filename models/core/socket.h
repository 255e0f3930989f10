#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "models/core/packet.h"
#include "models/core/scope.h"

// TLM-2.0 sockets behind a light header. models/core/tlm.h exposes them, for binding to other people's modules.

namespace twinbed {

/// One b_transport call, with its annotated delay as an absolute time.
struct Transfer {
    enum class Command { read, write };

    Command command = Command::write;
    std::uint64_t address = 0;
    std::span<std::uint8_t> data{};
    Time time{};               ///< when it starts; the target moves it on to when it is complete
    bool debug = false;        ///< transport_dbg: takes no time and has no side effects
    Packet* packet = nullptr;  ///< the owner of `data`, which a twinbed target takes instead of copying
    bool ok = true;
};

class Target : Pinned {
public:
    /// `serve` never calls wait().
    Target(const std::string& name, std::function<void(Transfer&)> serve);
    ~Target();

    struct Socket;
    Socket& socket() { return *socket_; }

private:
    std::unique_ptr<Socket> socket_;
};

class Initiator : Pinned {
public:
    explicit Initiator(const std::string& name);
    ~Initiator();

    void bind(Target& target);
    void transport(Transfer& transfer);

    /// Both return the time of completion.
    Time read(Time now, std::uint64_t address, std::span<std::uint8_t> data);
    Time write(Time now, std::uint64_t address, std::span<const std::uint8_t> data);

    struct Socket;
    Socket& socket() { return *socket_; }

private:
    std::unique_ptr<Socket> socket_;
};

}  // namespace twinbed
