#pragma once

#include <string_view>

#include "models/core/ledger.h"
#include "models/core/socket.h"

namespace twinbed {

/// A connector that platform files can wire.
class Port : public Declaration {
public:
    using Declaration::Declaration;

    /// Such as "stream output".
    virtual std::string_view kind() const = 0;

    /// Throws InputError if the two do not fit, or one is taken.
    void connect(Port& other);

    /// Joins two blocks of one model. Users see neither port.
    void connect_inside(Port& other);

    /// Keeps the port from users, because its model does the wiring.
    void hide() { hidden_ = true; }

    bool is_connected() const { return peer_ != nullptr; }
    bool is_hidden() const { return hidden_; }
    virtual bool may_stay_open() const { return false; }

    /// Whether it can be connected more than once, as a bus can.
    virtual bool takes_many() const { return false; }

    /// The model that `links` puts between two such ports.
    virtual const char* cable() const { return "ethernet.link"; }

    /// The model, if any, that a platform adds for this port when it is left open, and that model's port.
    struct Partner {
        const char* model = nullptr;
        const char* port = nullptr;
    };
    virtual Partner partner() const { return {}; }

private:
    /// Binds to `other` if that is of the kind which this port drives.
    virtual bool drive(Port& /*other*/) { return false; }

    Port* peer_ = nullptr;
    bool hidden_ = false;
};

/// The TLM-2.0 end of a port that takes packets. It copies the bytes of an initiator that is not ours into a packet.
class PacketTarget {
public:
    /// A write that comes while `has_room` is false gets an error response.
    PacketTarget(Scope* scope, const std::string& name, std::function<bool(Time)> has_room,
                 std::function<void(Time, Packet)> receive);

    Target& socket() { return socket_; }

private:
    Scope* scope_;
    std::string name_;
    std::unique_ptr<Source> imported_;
    Target socket_;
};

/// The TLM-2.0 end of a port that sends packets.
class PacketInitiator {
public:
    PacketInitiator(Scope* scope, const std::string& name) : scope_(scope), name_(name), socket_(name) {}

    [[gnu::cold]] void send(Time time, Packet packet);
    Initiator& socket() { return socket_; }

private:
    Scope* scope_;
    std::string name_;
    std::unique_ptr<Sink> exported_;
    Initiator socket_;
};

}  // namespace twinbed
