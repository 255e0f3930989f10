#include "models/alveo/network_layer/tables.h"

namespace twinbed::alveo {

/// Where one revision keeps its registers.
struct NetworkTables::Layout {
    std::uint32_t window, addresses, meters, socket_count, sockets, arp_discovery, arp_valid, arp_ip, arp_mac;
    int most_sockets;
};

namespace {

struct MeterSlot {
    const char* name;
    StreamMeter NetworkMeters::*meter;
    const char* what;
};

std::array<MeterSlot, 12> meter_slots(const Kernel& kernel) {
    using M = NetworkMeters;
    const MeterSlot from_app{kernel.by_revision("udp_app_in", "app_out"), &M::from_app,
                             "payloads from the application"};
    const MeterSlot udp_out{"udp_out", &M::udp_out, "IP packets from UDP"};
    return {{
        {kernel.by_revision("eth_inbound", "eth_in"), &M::from_cmac, "frames from the CMAC"},
        {kernel.by_revision("pkth_out", "pkth_in"), &M::classified,
         "ARP frames and IP packets that passed the classifier"},
        {"arp_in", &M::arp_in, "ARP frames received"},
        {"arp_out", &M::arp_out, "ARP frames sent"},
        {"icmp_in", &M::icmp_in, "ICMP packets received"},
        {"icmp_out", &M::icmp_out, "ICMP packets sent"},
        {"ethhi_out", &M::resolved, "IP frames that found a MAC address"},
        {kernel.by_revision("eth_outbound", "eth_out"), &M::to_cmac, "frames to the CMAC, before padding"},
        {"udp_in", &M::udp_in, "IP packets for UDP, before the socket look-up"},
        kernel.by_revision(udp_out, from_app),
        kernel.by_revision(from_app, udp_out),
        {kernel.by_revision("udp_app_out", "app_in"), &M::to_app, "payloads to the application"},
    }};
}

}  // namespace

const NetworkTables::Layout& NetworkTables::layout_of(const Kernel& kernel) {
    static constexpr Layout of_2021{.window = 0x10000,
                                    .addresses = 0x80,
                                    .meters = 0x1000,
                                    .socket_count = 0x2210,
                                    .sockets = 0x2010,
                                    .arp_discovery = 0x5500,
                                    .arp_valid = 0x5400,
                                    .arp_ip = 0x5000,
                                    .arp_mac = 0x4800,
                                    .most_sockets = 16};
    static constexpr Layout of_2025{.window = 0x2000,
                                    .addresses = 0x10,
                                    .meters = 0x400,
                                    .socket_count = 0x810,
                                    .sockets = 0x820,
                                    .arp_discovery = 0x1010,
                                    .arp_valid = 0x1100,
                                    .arp_ip = 0x1400,
                                    .arp_mac = 0x1800,
                                    .most_sockets = 63};
    return *kernel.by_revision(&of_2021, &of_2025);
}

NetworkTables::NetworkTables(Kernel* kernel, std::function<void(Cycle)> scan)
    : Scope(kernel),
      kernel_(*kernel),
      layout_(layout_of(*kernel)),
      socket_count_(this, "sockets", 16, "Entries in the socket table; more than 16 need revision 2025",
                    between(1, layout_.most_sockets), Origin::source),
      registers_(kernel, layout_.window),
      mac_(registers_, layout_.addresses, "mac_address", "The MAC address", {.bits = 48, .reset = 0x000A'3502'9DE5}),
      ip_(registers_, layout_.addresses + 0x8, "ip_address", "The IP address", {.reset = 0xC0A8'0005}),
      gateway_(registers_, layout_.addresses + 0xC, "gateway", "Next hop for other subnets", {.reset = 0xC0A8'0001}),
      mask_(registers_, layout_.addresses + 0x10, "ip_mask", "The subnet mask", {.reset = 0xFFFF'FF00}),
      their_ip_(socket_array(0, "udp_theirIP_offset", "Each socket's peer address", 32)),
      their_port_(socket_array(1, "udp_theirPort_offset", "Each socket's peer port", 16)),
      my_port_(socket_array(2, "udp_myPort_offset", "Each socket's own port", 16)),
      valid_(socket_array(3, "udp_valid_offset", "Whether each socket may send; receiving ignores it", 1)),
      arp_valid_(registers_, layout_.arp_valid, "arp_valid_offset",
                 "One byte per ARP entry, four to a word; bit 0 is valid", {.count = arp_entries / 4}),
      arp_ip_(registers_, layout_.arp_ip, "arp_ip_addr_offset", "Each ARP entry's IP address, first octet in bits 7:0",
              {.count = arp_entries}),
      arp_mac_(registers_, layout_.arp_mac, "arp_mac_addr_offset",
               "Each ARP entry's MAC address, first octet in bits 7:0", {.bits = 48, .count = arp_entries}) {
    const auto discover = [this, scan = std::move(scan)](Time now, std::uint64_t level) {
        if (!std::exchange(discovery_level_, level != 0) && level != 0) scan(kernel_.clock.next_cycle(now));
    };
    registers_.add(layout_.arp_discovery, "arp_discovery",
                   "A change from 0 to 1 asks for every missing entry of the /24", {.bits = 1, .written = discover});
    add_meters();
    add_constants();
}

Register NetworkTables::socket_array(int number, const char* name, const char* doc, int bits) {
    constexpr int stride = 8;
    const int array_size = stride * kernel_.by_revision(layout_.most_sockets, *socket_count_);
    return {registers_,
            layout_.sockets + number * array_size,
            name,
            doc,
            {.bits = bits, .count = *socket_count_, .stride = stride, .written = [this](Time, std::uint64_t) {
                 gather_sockets();
             }}};
}

void NetworkTables::gather_sockets() {
    for (int index = 0; index < *socket_count_; ++index) {
        sockets_[index] = {static_cast<std::uint16_t>(their_port_[index]), static_cast<std::uint16_t>(my_port_[index]),
                           static_cast<ethernet::IpAddress>(their_ip_[index])};
    }
}

void NetworkTables::add_meters() {
    constexpr std::uint32_t slot_size = 24;
    std::uint32_t offset = layout_.meters;
    for (const MeterSlot& slot : meter_slots(kernel_)) {
        registers_.add_meter(offset, slot.name, slot.what, meters.*slot.meter);
        offset += slot_size;
    }
    registers_.add(layout_.meters + 0x1F0, "debug_reset_counters", "1 clears all twelve probes",
                   {.access = Register::Access::write_only, .bits = 1, .written = [this](Time, std::uint64_t on) {
                        if (on != 0) meters = {};
                    }});
}

void NetworkTables::add_constants() {
    registers_.add(layout_.meters + 0x1F4, "debug_clock_freq", "A constant, and not the real clock",
                   Register::constant(250'000'000));
    registers_.add(layout_.meters + 0x1F8, "debug_number_ports", "The number of probes", Register::constant(12));
    registers_.add(layout_.meters + 0x1FC, "debug_settings", "A constant", Register::constant(0xADACED));
    registers_.add(layout_.socket_count, "udp_number_sockets", "Entries in the socket table",
                   Register::constant(*socket_count_));
    if (kernel_.card.revision() != Revision::of_2021) return;
    registers_.add(0x00FC, "constant", "A constant", Register::constant(0x5E77'1465));
    registers_.add(0x2000, "udp_offset", "The base to which the driver adds the socket table's offsets",
                   Register::constant(0));
}

void NetworkTables::learn(ethernet::IpAddress address, ethernet::MacAddress mac) {
    const std::size_t entry = address % arp_entries;
    arp_ip_[entry] = swap_bytes<4>(address);
    arp_mac_[entry] = swap_bytes<6>(mac);
    arp_valid_[entry / 4] |= valid_bit(entry);
}

}  // namespace twinbed::alveo
