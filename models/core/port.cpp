#include "models/core/port.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/error.h"

namespace twinbed {

void Port::connect(Port& other) {
    for (const Port* port : {this, &other}) {
        if (!port->peer_ || port->takes_many()) continue;
        throw InputError(fmt::format("{} is already connected to {}; a port takes one connection", port->path(),
                                     port->peer_->path()));
    }
    if (!drive(other) && !other.drive(*this)) {
        throw InputError(fmt::format("{} ({}) does not fit {} ({}); {}", path(), kind(), other.path(), other.kind(),
                                     "join an output to an input, and two Ethernet or two PCIe ports under 'links'"));
    }
    peer_ = &other;
    other.peer_ = this;
}

void Port::connect_inside(Port& other) {
    connect(other);
    hidden_ = other.hidden_ = true;
}

PacketTarget::PacketTarget(Scope* scope, const std::string& name, std::function<bool(Time)> has_room,
                           std::function<void(Time, Packet)> receive)
    : scope_(scope),
      name_(name),
      socket_(name, [this, has_room = std::move(has_room), receive = std::move(receive)](Transfer& transfer) {
          if (transfer.packet) return receive(transfer.time, std::move(*transfer.packet));
          transfer.ok = transfer.command == Transfer::Command::write && !transfer.debug && has_room(transfer.time);
          if (!transfer.ok) return;
          if (!imported_) imported_ = std::make_unique<Source>(scope_, name_ + ".imported", "", Source::Kind::payload);
          Packet packet = imported_->make(transfer.time, std::ssize(transfer.data));
          std::ranges::copy(transfer.data, packet->data());
          packet->dest = static_cast<std::uint16_t>(transfer.address);
          receive(transfer.time, std::move(packet));
      }) {}

void PacketInitiator::send(Time time, Packet packet) {
    Transfer transfer{.address = packet->dest, .data = packet->bytes(), .time = time, .packet = &packet};
    socket_.transport(transfer);
    if (!packet) return;
    if (!exported_) exported_ = std::make_unique<Sink>(scope_, name_ + ".exported", "");
    packet->taken = time;
    exported_->deliver(std::move(packet));
}

}  // namespace twinbed
