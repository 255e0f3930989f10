#pragma once

#include "models/alveo/network_layer/tables.h"

// The blocks of the network layer, in the order in which a packet meets them.

namespace twinbed::alveo {

/// A block of the network layer.
class NetworkBlock : public Block {
protected:
    NetworkBlock(Kernel* kernel, NetworkTables& tables)
        : Block(kernel), kernel(*kernel), clock(kernel->clock), tables(tables) {}

    /// Each HLS block spends one cycle on a packet besides those of its longer form.
    static Cycle cycles_for(std::int64_t bytes) { return 1 + beats_of(bytes); }

    static Packet metered(StreamMeter& meter, Cycle now, Packet&& packet) {
        meter.count(now, *packet);
        return std::move(packet);
    }

    static constexpr std::int64_t small_fifo = 16;  // beats, in the classifier and the header inserter

    static Allowed latencies() { return between(1_cycles, 1000_cycles); }

    Kernel& kernel;
    const Clock& clock;
    NetworkTables& tables;
};

/// The way out. It stores a whole payload to learn its length, adds the UDP, IP and Ethernet headers, and merges the
/// result with ICMP and ARP. On the card these are several blocks in a row, of which the header inserter is the
/// slowest.
class Transmitter : public NetworkBlock {
    Param<Cycles> udp_latency_{this,        "udp_tx_latency",
                               12_cycles,   "From a payload's last beat to its IP packet's first",
                               latencies(), Origin::assumed};
    Param<Cycles> latency_{this,        "eth_tx_latency",
                           14_cycles,   "Through the ARP look-up, the header inserter and both merges",
                           latencies(), Origin::assumed};
    Param<int> depth_{this,
                      "udp_tx_fifo",
                      kernel.by_revision(512, 256),
                      "Beats in the UDP TX payload FIFO",
                      between(1, 1 << 20),
                      Origin::source};
    // The published throughput of the three smallest payloads is below what the source explains. The cause is unknown.
    std::array<Param<double>, 3> stalls_{stall(2, kernel.by_revision(0.2, 0.0)), stall(3, 1),
                                         stall(4, kernel.by_revision(2, 0))};

    Stage stage_{this, "tx", "Adds the headers", clock, calls<&Transmitter::send>};
    StreamIn from_app_{stage_, "from_app", "Payloads to send; TDEST is the socket's index", {*depth_, 32}};
    StreamOut out_{this, "to_cmac", "Frames to send", clock, {3 * small_fifo + *udp_latency_ + *latency_}};

    Source requests_{this, "arp_requests", "ARP requests sent for packets that found no entry"};
    Drop invalid_socket_{this, "socket-not-valid", "Payloads for a socket that is not valid"};
    Drop miss_{this, "arp-miss", "Packets whose next hop had no ARP entry"};
    Finding deadlock_{this, "payload-too-large", "A payload did not fit in the UDP TX FIFO"};
    Joiner joiner_{*depth_ * beat_bytes};
    double stall_owed_ = 0;
    Steady steady_{this, [this](Snapshot& snapshot, bool) { show(snapshot); }};

    Param<double> stall(int beats, double cycles);
    Cycle cycles_with_stall(std::int64_t frame_size);
    void send(Cycle now, StreamIn& in);
    void send_payload(Cycle now);
    void add_udp_headers(PacketData& packet, const NetworkTables::Socket& socket) const;
    void send_ip(Cycle now, Packet&& packet, ethernet::IpAddress destination);
    void emit(Cycle now, Packet&& frame);
    void show(Snapshot& snapshot);
    [[gnu::cold, gnu::noinline]] void ask_instead(Cycle now, Packet packet, ethernet::IpAddress next_hop);
    [[gnu::cold, gnu::noinline]] void deadlock(Cycle now);

public:
    Transmitter(Kernel* kernel, NetworkTables& tables);

    /// IP packets wait while an ARP scan runs.
    void hold_ip();
    void release_ip(Cycle now);

    StreamIn icmp{stage_, "tx.icmp", "", {small_fifo}};
    StreamIn arp{stage_, "tx.arp", "", {4}};
};

/// The way in. It sorts frames by protocol, and for UDP finds the socket and removes the headers. It never looks at
/// the MAC addresses, and checks no checksum and no length.
class Receiver : public NetworkBlock {
    Param<Cycles> latency_{this,        "classifier_latency",
                           10_cycles,   "Through the classifier and the header stripper",
                           latencies(), Origin::assumed};
    Param<Cycles> udp_latency_{this,        "udp_rx_latency",
                               10_cycles,   "From an IP packet's first beat to its payload's",
                               latencies(), Origin::assumed};
    Param<int> depth_{this,
                      "udp_rx_fifo",
                      kernel.by_revision(512, 256),
                      "Beats in the UDP RX payload FIFO",
                      between(1, 1 << 20),
                      Origin::source};

    Stage stage_{this, "rx", "Sorts frames and removes their headers", clock, calls<&Receiver::receive>};
    StreamIn in_{stage_, "from_cmac", "Frames received"};
    StreamOut to_app_{
        this, "to_app", "Payloads received; TDEST is the socket's index", clock, {small_fifo + *depth_, 32}};

    Drop unsupported_{this, "unsupported-protocol", "Frames other than ARP and IPv4 UDP or ICMP"};
    Drop no_socket_{this, "no-socket-match", "UDP packets that matched no socket"};
    Drop damaged_{this, "damaged-header", "Frames with bit errors that matched no protocol or socket"};
    bool has_user_ = kernel.by_revision(false, true);
    Joiner joiner_;
    Steady steady_{this, [this](Snapshot& snapshot, bool) { show(snapshot); }};

    void show(Snapshot& snapshot);
    void receive(Cycle now, StreamIn& in);
    StreamOut* output_for(std::span<const std::uint8_t> frame);
    void deliver(Cycle now, Packet&& packet);
    [[gnu::cold, gnu::noinline]] void discard(Cycle now, Packet frame);
    [[gnu::cold, gnu::noinline]] void miss(Packet packet);
    void drop_damaged(Packet packet);

public:
    Receiver(Kernel* kernel, NetworkTables& tables);
    StreamOut icmp{this, "rx.icmp", "", clock, {small_fifo + *latency_}};
    StreamOut arp{this, "rx.arp", "", clock, {small_fifo + *latency_}};
};

/// Answers requests, learns from replies, and scans the subnet.
class ArpServer : public NetworkBlock {
    Param<Cycles> latency_{this,        "arp_latency",  6_cycles, "To answer a request, or for one step of a scan",
                           latencies(), Origin::assumed};
    Stage stage_{this, "arp", "Reads ARP frames", clock, calls<&ArpServer::receive>};
    Timer scan_timer_{this, clock, calls<&ArpServer::scan_next>};
    Source sent_{this, "arp_sent", "ARP replies, and the requests of scans"};
    Sink received_{this, "arp_received", "ARP frames read"};
    Transmitter& sender_;
    int next_entry_ = 0;

    void receive(Cycle now, StreamIn& in);
    void scan_next(Cycle now);

public:
    ArpServer(Kernel* kernel, NetworkTables& tables, Transmitter& sender);
    void start_scan(Cycle now);

    StreamIn in{stage_, "arp.in", ""};
    StreamOut out{this, "arp.out", "", clock};
};

/// A broadcast that asks who has `wanted`.
Packet make_arp_request(Source& source, Time now, const NetworkTables& tables, ethernet::IpAddress wanted);

/// Answers echo requests.
class IcmpServer : public NetworkBlock {
    Param<Cycles> latency_{this, "icmp_latency", 8_cycles, "To answer an echo request", latencies(), Origin::assumed};
    Stage stage_{this, "icmp", "Answers echo requests", clock, calls<&IcmpServer::receive>};
    Drop ignored_{this, "icmp-ignored", "ICMP packets other than sound echo requests for this address"};

    void receive(Cycle now, StreamIn& in);
    bool is_echo_request(const PacketData& packet) const;

public:
    IcmpServer(Kernel* kernel, NetworkTables& tables);
    StreamIn in{stage_, "icmp.in", ""};
    StreamOut out{this, "icmp.out", "", clock};
};

}  // namespace twinbed::alveo
