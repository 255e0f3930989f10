#include <fmt/core.h>

#include "models/ethernet/answers.h"
#include "tb/bridge/data/data_bridge.h"
#include "tb/bridge/data/transports.h"

namespace twinbed::ethernet {
namespace {

/// A host in the platform that sends the datagrams of real programs as its own, as a NAT does. What comes back goes to
/// a peer that has spoken, and never to an address that a frame names.
class UdpBridge final : public bridge::DataBridge {
public:
    explicit UdpBridge(const sc_core::sc_module_name& name) : DataBridge(name, "udp", "192.0.2.1") {
        if (*first_port > 0) ports.narrow(between(1, std::min(most_ports, 65'536 - *first_port)));
    }

private:
    static constexpr int most_ports = 256;

    /// A source port in the platform, and the real peer that has it.
    struct Lease {
        std::uint64_t peer;
        std::uint16_t port;
        Time used;
    };

    Param<std::string> listen{this, "listen", "127.0.0.1:0", "Where real programs send; port 0 takes any that is free"};
    net::Address address = listen.blamed_for([&] { return net::Address::parse(*listen); });
    Param<std::string> to_ip{this, "to_ip", address.host,
                             "Where their datagrams go in the platform; by default as listen"};
    Param<int> to_port{this, "to_port", address.port, "Their port there; by default as listen", between(0, 65'535)};
    Param<std::string> to_mac{this, "to_mac", "", "Their MAC address; by default 02:00 and then to_ip, as a NIC's"};
    Param<int> first_port{this, "from_port", 0, "Their source port in the platform; 0 keeps each peer's own",
                          between(0, 65'535)};
    Param<int> ports{this, "ports", *first_port == 0 ? most_ports : 1,
                     "Peers that have a source port at once, from that one on", between(1, most_ports)};
    Param<Time> linger{this, "linger", 20_us, "The silence after which a source port may go to another peer",
                       between(0_s, 3600_s)};
    Param<int> reply_port{this, "reply_port", 0, "The peer's port for replies; 0 for the one from which it sent",
                          between(0, 65'535)};
    Param<Time> reply_spacing{this, "reply_spacing", 0_s,
                              "Real time from one reply to the next, for a peer that cannot take a burst",
                              between(0_s, 100_ms)};

    Source announcements{this, "announcements", "ARP replies by which it made itself known"};
    Sink ignored{this, "ignored", "Frames that were no UDP for its address"};
    Drop no_peer{this, "no-peer", "Datagrams that came before any real program had sent one"};

    UdpAddress to{read_mac(to_mac, mac_for(read_ip(to_ip))), read_ip(to_ip), static_cast<std::uint16_t>(*to_port)};
    std::vector<Lease> leases;
    std::optional<std::uint64_t> last_peer;
    bool announced = false;

    std::unique_ptr<net::Transport> open(net::Reactor& reactor) override {
        return listen.blamed_for([&] { return net::open_udp(reactor, address, bridge::real(*reply_spacing)); });
    }

    std::int64_t overhead() const override { return udp_frame_overhead; }

    /// The peer's own lease, or else the one that has been unused for longest, or the end for a new one.
    std::size_t lease_for(std::uint64_t peer) const {
        auto found = std::ranges::find(leases, peer, &Lease::peer);
        if (found == leases.end() && std::ssize(leases) == *ports)
            found = std::ranges::min_element(leases, {}, &Lease::used);
        return found - leases.begin();
    }

    Time next_ready() const override {
        const Time ready = DataBridge::next_ready();
        if (ready == Time::never()) return ready;
        const std::uint64_t peer = arrivals.front().peer;
        const std::size_t lease = lease_for(peer);
        const bool is_taken = lease < leases.size() && leases[lease].peer != peer;
        return is_taken ? std::max(ready, leases[lease].used + *linger) : ready;
    }

    Packet take_next(Time now) override {
        if (!announced) return announce(now);
        const auto& [peer, payload] = arrivals.front();
        const std::size_t number = lease_for(peer);
        if (number == leases.size()) leases.emplace_back();
        const std::uint16_t port = *first_port == 0 ? net::port_of(peer) : *first_port + number;
        leases[number] = {peer, port, now};
        last_peer = peer;

        const std::int64_t size = std::ssize(payload) + udp_frame_overhead;
        Packet frame = make_frame(now, size);
        write_udp_headers(frame->bytes().first(size), {mac(), ip(), port}, to);
        copy_bytes(payload, frame->data() + udp_frame_overhead);
        fill_checksums(frame->bytes());
        arrivals.pop_front();
        return frame;
    }

    /// VNx learns only from ARP replies, and drops the packet for which it had to ask.
    Packet announce(Time now) {
        announced = true;
        Packet frame = announcements.make(now, frame::least_size);
        write_arp(frame->bytes(), arp::reply, {mac(), ip()}, to);
        return frame;
    }

    void accept(Time now, Packet frame) override {
        const std::optional<Datagram> datagram = read_datagram(frame->bytes());
        if (!datagram || datagram->to.ip != ip()) return ignored.deliver(std::move(frame));
        if (!last_peer) {
            return no_peer(now, std::move(frame), [] {
                return "A datagram had nowhere to go, because the bridge sends only to a peer that has spoken. Have "
                       "the "
                       "real program send one first.";
            });
        }
        std::uint64_t peer = *last_peer;
        if (const auto lease = std::ranges::find(leases, datagram->to.port, &Lease::port); lease != leases.end()) {
            peer = lease->peer;
            lease->used = now;
            plan_sending(now);
        }
        if (*reply_port != 0) peer = net::udp_peer(net::ip_of(peer), *reply_port);
        pass_out(now, peer, datagram->payload, std::move(frame));
    }
};

const Models::Add<UdpBridge> udp_bridge_model{"bridge.udp",
                                              "Carries the datagrams of real programs into a platform, and back"};

}  // namespace
}  // namespace twinbed::ethernet
