#include "tb/workloads/vnx/connection.h"

#include <fmt/core.h>

#include "models/ethernet/station.h"

namespace twinbed::vnx {
namespace {

// Each socket has a port of its own, so that steps can share a card. These give the RTT notebook's 62177 and 60512.
constexpr int first_near_port = 62175;
constexpr int first_far_port = 60512;

const Workloads::Add<Connection> connect_step{"vnx.connect",
                                              "Gives two VNx cards their addresses and a pair of sockets"};

}  // namespace

Connection::End::End(Scope* scope, const std::string& side, const char* card, int interface, int socket)
    : card_name(scope, side, card, "The " + side + " card"),
      interface_number(scope, side + "_interface", interface, "Its interface, if that differs", between(0, 1)),
      ip_text(scope, side + "_ip", "",
              "Its IP address; by default 192.168.0.5 for the platform's first card, .10 for the next, and so on"),
      socket(scope, side + "_socket", socket, "Its socket's index; that modulo 4 is its generator's", between(0, 62)) {}

Connection::Connection(const Context& context, Sockets usual)
    : Measurement(context),
      near(this, "near", "w0", *interface, usual.near),
      far(this, "far", "w1", *interface, usual.far) {}

void Connection::prepare() {
    prepare(near);
    prepare(far);
    if (near.card == far.card && *near.interface_number == *far.interface_number) {
        far.card_name.refuse("near and far are the same interface; name another card, or set far_interface");
    }
    if ((near.ip & 0xFF) == (far.ip & 0xFF)) {
        far.ip_text.refuse(
            "near_ip and far_ip end in the same octet, from which VNx makes the MAC address; change one");
    }
}

void Connection::prepare(End& end) {
    end.card = end.card_name.blamed_for([&] { return &lab->device(*end.card_name); });
    const Interface& stack = end.stack.emplace(*end.card, *end.interface_number);
    const bool is_second = &end == &far && far.card == near.card;
    end.ip = end.ip_text->empty() ? usual_ip(lab->number_of(*end.card)) + (is_second ? 1 : 0)
                                  : ethernet::read_ip(end.ip_text);
    if (*end.socket >= stack.socket_count()) {
        end.socket.refuse(
            fmt::format("{} has sockets 0 to {}; choose one of them", *end.card_name, stack.socket_count() - 1));
    }
    if (*fec && !stack.has_fec())
        fec.refuse(fmt::format("{} is built without RS-FEC; set revision to 2025", *end.card_name));
}

void Connection::connect(const std::vector<Sockets>& pairs) const {
    for (const End* end : {&near, &far}) {
        if (*fec) end->interface().turn_fec_on();
        end->interface().set_ip_address(end->ip);
    }
    for (const Sockets& pair : pairs) {
        near.interface().set_socket(pair.near, far.ip, first_far_port + pair.far, first_near_port + pair.near);
        far.interface().set_socket(pair.far, near.ip, first_near_port + pair.near, first_far_port + pair.far);
    }
    for (const End* end : {&near, &far}) end->interface().wait_for_link();
    if (!*arp) return;
    for (const End* end : {&near, &far}) end->interface().start_arp_discovery();
    near.interface().wait_for_arp(far.ip);
    far.interface().wait_for_arp(near.ip);
}

}  // namespace twinbed::vnx
