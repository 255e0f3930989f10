#pragma once

#include <array>
#include <optional>

#include "models/alveo/kernel.h"
#include "models/ethernet/headers.h"

namespace twinbed::alveo {

/// The points at which the network layer counts traffic.
struct NetworkMeters {
    StreamMeter from_cmac, classified, arp_in, arp_out, icmp_in, icmp_out;
    StreamMeter resolved, to_cmac, udp_in, from_app, udp_out, to_app;
};

/// The network layer's registers, and its blocks' view of them: addresses, sockets and the ARP table.
class NetworkTables : public Scope {
public:
    static constexpr int arp_entries = 256;

    /// Its fields are in the order of TUSER, from the lowest bit.
    struct Socket {
        std::uint16_t their_port;
        std::uint16_t my_port;
        ethernet::IpAddress their_ip;
    };

    /// `scan` starts an ARP discovery.
    NetworkTables(Kernel* kernel, std::function<void(Cycle)> scan);

    ethernet::MacAddress mac() const { return *mac_; }
    ethernet::IpAddress ip() const { return static_cast<ethernet::IpAddress>(*ip_); }

    /// The address whose MAC address a packet for `destination` needs.
    ethernet::IpAddress next_hop(ethernet::IpAddress destination) const {
        const auto in_subnet_of = [&](std::uint64_t other) { return ((destination ^ other) & *mask_) == 0; };
        return in_subnet_of(*gateway_) && in_subnet_of(*ip_) ? destination
                                                             : static_cast<ethernet::IpAddress>(*gateway_);
    }

    int socket_count() const { return *socket_count_; }
    bool is_valid_socket(int index) const { return index < *socket_count_ && valid_[index] != 0; }
    const Socket& socket(int index) const { return sockets_[index]; }

    /// The lowest index wins, and the valid bit is not consulted.
    std::optional<int> find_socket(const Socket& wanted) const {
        for (int index = 0; index < *socket_count_; ++index) {
            if (std::bit_cast<std::uint64_t>(sockets_[index]) == std::bit_cast<std::uint64_t>(wanted)) return index;
        }
        return std::nullopt;
    }

    /// The table is indexed by the last octet, and only the entry's valid bit is tested.
    std::optional<ethernet::MacAddress> look_up(ethernet::IpAddress address) const {
        const std::size_t entry = address % arp_entries;
        if ((arp_valid_[entry / 4] & valid_bit(entry)) == 0) return std::nullopt;
        return swap_bytes<6>(arp_mac_[entry]);
    }

    void learn(ethernet::IpAddress address, ethernet::MacAddress mac);

    NetworkMeters meters;

private:
    struct Layout;

    static const Layout& layout_of(const Kernel& kernel);
    static std::uint64_t valid_bit(std::size_t entry) { return std::uint64_t{1} << (entry % 4 * 8); }
    Register socket_array(int number, const char* name, const char* doc, int bits);
    void gather_sockets();
    void add_meters();
    void add_constants();

    Kernel& kernel_;
    const Layout& layout_;
    Param<int> socket_count_;
    KernelRegisters registers_;
    Register mac_, ip_, gateway_, mask_;
    Register their_ip_, their_port_, my_port_, valid_;
    Register arp_valid_, arp_ip_, arp_mac_;
    std::array<Socket, 64> sockets_{};  // the three arrays above, as packets need them
    bool discovery_level_ = false;
};

}  // namespace twinbed::alveo
