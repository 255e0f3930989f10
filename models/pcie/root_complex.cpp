#include "models/pcie/root_complex.h"

#include <bit>

#include <fmt/core.h>

namespace twinbed::pcie {
namespace {

constexpr std::uint64_t first_bar = 0x2000'0000'0000;  // above any host's memory

}  // namespace

RootComplex::RootComplex(Model* host)
    : Node(*host),
      host_(*host),
      sockets_(host, "sockets", 1, "CPU sockets, each with a root complex. Programs and memory are on the first",
               between(1, 8)),
      port_count_(host, "ports", 4, "Slots of each socket, named port0 and up through all sockets", between(1, 64)),
      mps_(host, "mps", 256_B, "MPS of the whole tree: the largest payload of a TLP",
           power_of_two(between(128_B, 4_KiB)), Origin::source),
      latency_(host, "latency", 190_ns, "One way between a device and the root complex, without switches",
               between(10_ns, 1_ms), Origin::fitted),
      socket_latency_(host, "socket_latency", 50_ns, "One way from socket to socket", between(0_ns, 1_ms),
                      Origin::fitted),
      peers_(host, "peer", "through a root complex"),
      remote_peers_(host, "remote_peer", "on another socket"),
      sharing_(host),
      next_bar_(first_bar) {
    for (int number = 0; number < *sockets_ * *port_count_; ++number) {
        slots_.emplace_back(host, fmt::format("port{}", number), "A slot", *this, Connector::Facing::down,
                            Connector::Ability{});
    }
}

std::uint64_t RootComplex::assign_bar(std::int64_t size) {
    const std::uint64_t alignment = std::bit_ceil<std::uint64_t>(std::max(size, request_boundary));
    const std::uint64_t start = (next_bar_ + alignment - 1) / alignment * alignment;
    next_bar_ = start + alignment;
    return start;
}

void RootComplex::close(std::uint64_t start) {
    windows_.erase(start);
    ++closings_;
}

const Window* RootComplex::find(std::uint64_t address, std::uint64_t size) const {
    const auto after = windows_.upper_bound(address);
    if (after == windows_.begin()) return nullptr;
    const Window& window = std::prev(after)->second;
    return window.holds(address, size) ? &window : nullptr;
}

const Route& RootComplex::route(Node& requester, Node& completer) {
    const auto [found, is_new] = routes_.try_emplace({&requester, &completer});
    if (is_new) found->second = find_route(requester, completer);
    return found->second;
}

int RootComplex::socket_of(const std::vector<Link*>& links_up) const {
    if (links_up.empty()) return 0;
    const auto is_its_slot = [&](const Connector& slot) { return &slot == &links_up.back()->slot(); };
    return static_cast<int>(std::ranges::find_if(slots_, is_its_slot) - slots_.begin()) / *port_count_;
}

Route RootComplex::find_route(Node& requester, Node& completer) {
    std::vector<Link*> rising = requester.links_to_root();
    std::vector<Link*> falling = completer.links_to_root();
    const bool between_devices = !rising.empty() && !falling.empty();
    const bool remote = socket_of(rising) != socket_of(falling);
    Route route{{}, {}, *latency_ + (remote ? *socket_latency_ : Time{}), nullptr, &completer};
    if (between_devices) {
        // The lowest node above both turns the traffic round, unless it sends it on to the root.
        const auto [own, other] = std::mismatch(rising.rbegin(), rising.rend(), falling.rbegin(), falling.rend());
        route.peers = (*own)->slot().node.turn_round();
        if (route.peers) {
            route.latency = Time{} - (*own)->slot().node.latency();  // it is passed once, and added twice below
            rising.erase(own.base(), rising.end());
            falling.erase(other.base(), falling.end());
        } else {
            route.peers = remote ? &remote_peers_ : &peers_;
            route.latency += *latency_;
        }
    }
    for (Link* link : rising) {
        route.there.push_back(&link->up);
        route.back.push_back(&link->down);
        route.latency += link->slot().node.latency();
    }
    for (Link* link : falling) {
        route.there.push_back(&link->down);
        route.back.push_back(&link->up);
        route.latency += link->slot().node.latency();
    }
    return route;
}

}  // namespace twinbed::pcie
