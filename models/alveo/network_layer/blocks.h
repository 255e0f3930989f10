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
    static Allowed latencies() { return between(1_cycles, 1000_cycles); }

    Kernel& kernel;
    const Clock& clock;
    NetworkTables& tables;
};

/// Stores a whole payload to learn its length, then puts the IP and UDP headers of its socket on it.
class UdpSender : public NetworkBlock {
    Param<Cycles> latency_{this,        "udp_tx_latency", 12_cycles, "From a payload's last beat to its packet's first",
                           latencies(), Origin::assumed};
    Param<int> depth_{this,
                      "udp_tx_fifo",
                      kernel.by_revision(512, 256),
                      "Beats in the UDP TX payload FIFO",
                      between(1, 1 << 20),
                      Origin::source};
    Stage stage_{this, "udp_tx", "Adds the IP and UDP headers", clock, &UdpSender::send};
    StreamIn in_{stage_, "from_app", "Payloads to send; TDEST is the socket's index", {*depth_, 32}};
    Drop invalid_socket_{this, "socket-not-valid", "Payloads for a socket that is not valid"};
    Finding deadlock_{this, "payload-too-large", "A payload did not fit in the UDP TX FIFO"};
    Joiner joiner_;

    void send(Cycle now, StreamIn& in);
    void add_headers(PacketData& packet) const;
    void deadlock(Cycle now);

public:
    UdpSender(Kernel* kernel, NetworkTables& tables);
    StreamOut out{this, "udp_tx.out", "", clock, {2 * *latency_}};
};

/// Looks the next hop up, puts the Ethernet header on IP packets, and merges them with ARP frames.
class FrameSender : public NetworkBlock {
    Param<Cycles> latency_{this,        "eth_tx_latency",
                           14_cycles,   "Through the ARP look-up, the header inserter and both merges",
                           latencies(), Origin::assumed};
    // The published throughput of the three smallest payloads is below what the source explains. The cause is unknown.
    std::array<Param<double>, 3> stalls_{stall(2, kernel.by_revision(0.2, 0.0)), stall(3, 1),
                                         stall(4, kernel.by_revision(2, 0))};
    Stage stage_{this, "eth_tx", "Adds the Ethernet header", clock, &FrameSender::send};
    StreamOut out_{this, "to_cmac", "Frames to send", clock, {2 * *latency_}};
    Source requests_{this, "arp_requests", "ARP requests sent for packets that found no entry"};
    Drop miss_{this, "arp-miss", "Packets whose next hop had no ARP entry"};
    double stall_owed_ = 0;

    Param<double> stall(int beats, double cycles);
    Cycle cycles_with_stall(std::int64_t frame_size);
    void send(Cycle now, StreamIn& in);
    void ask_instead(Cycle now, Packet packet, ethernet::IpAddress next_hop);
    void emit(Cycle now, Packet frame);

public:
    FrameSender(Kernel* kernel, NetworkTables& tables);

    /// IP packets wait while an ARP scan runs.
    void hold_ip();
    void release_ip(Cycle now);

    StreamIn udp{stage_, "eth_tx.udp", "", {48}};
    StreamIn icmp{stage_, "eth_tx.icmp", "", {16}};
    StreamIn arp{stage_, "eth_tx.arp", "", {4}};
};

/// Sorts frames by protocol, and strips the Ethernet header from IP packets. It never looks at the MAC addresses.
class Classifier : public NetworkBlock {
    Param<Cycles> latency_{this,        "classifier_latency",
                           10_cycles,   "Through the classifier and the header stripper",
                           latencies(), Origin::assumed};
    Stage stage_{this, "classifier", "Sorts frames by protocol", clock, &Classifier::classify};
    StreamIn in_{stage_, "from_cmac", "Frames received"};
    Drop unsupported_{this, "unsupported-protocol", "Frames other than ARP and IPv4 UDP or ICMP"};
    Joiner joiner_;

    void classify(Cycle now, StreamIn& in);
    StreamOut* output_for(std::span<const std::uint8_t> frame);
    void discard(Cycle now, Packet frame);

public:
    Classifier(Kernel* kernel, NetworkTables& tables);
    StreamOut udp{this, "classifier.udp", "", clock, {16 + *latency_}};
    StreamOut icmp{this, "classifier.icmp", "", clock, {16 + *latency_}};
    StreamOut arp{this, "classifier.arp", "", clock, {16 + *latency_}};
};

/// Finds a packet's socket and removes its headers. It checks no checksum and no length.
class UdpReceiver : public NetworkBlock {
    Param<Cycles> latency_{this,        "udp_rx_latency", 10_cycles, "From a packet's first beat to its payload's",
                           latencies(), Origin::assumed};
    Param<int> depth_{this,
                      "udp_rx_fifo",
                      kernel.by_revision(512, 256),
                      "Beats in the UDP RX payload FIFO",
                      between(1, 1 << 20),
                      Origin::source};
    Stage stage_{this, "udp_rx", "Matches sockets and removes headers", clock, &UdpReceiver::receive};
    StreamOut out_{this, "to_app", "Payloads received; TDEST is the socket's index", clock, {*depth_, 32}};
    Drop no_socket_{this, "no-socket-match", "UDP packets that matched no socket"};
    bool has_user_ = kernel.by_revision(false, true);

    void receive(Cycle now, StreamIn& in);
    std::string explain_miss(const NetworkTables::Socket& wanted, ethernet::IpAddress destination) const;

public:
    UdpReceiver(Kernel* kernel, NetworkTables& tables);
    StreamIn in{stage_, "udp_rx.in", ""};
};

/// Answers requests, learns from replies, and scans the subnet.
class ArpServer : public NetworkBlock {
    Param<Cycles> latency_{this,        "arp_latency",  6_cycles, "To answer a request, or for one step of a scan",
                           latencies(), Origin::assumed};
    Stage stage_{this, "arp", "Reads ARP frames", clock, &ArpServer::receive};
    Timer scan_timer_{this, clock, &ArpServer::scan_next};
    Source sent_{this, "arp_sent", "ARP replies, and the requests of scans"};
    Sink received_{this, "arp_received", "ARP frames read"};
    FrameSender& sender_;
    int next_entry_ = 0;

    void receive(Cycle now, StreamIn& in);
    void scan_next(Cycle now);

public:
    ArpServer(Kernel* kernel, NetworkTables& tables, FrameSender& sender);
    void start_scan(Cycle now);

    StreamIn in{stage_, "arp.in", ""};
    StreamOut out{this, "arp.out", "", clock};
};

/// A broadcast that asks who has `wanted`.
Packet make_arp_request(Source& source, Time now, const NetworkTables& tables, ethernet::IpAddress wanted);

/// Answers echo requests.
class IcmpServer : public NetworkBlock {
    Param<Cycles> latency_{this, "icmp_latency", 8_cycles, "To answer an echo request", latencies(), Origin::assumed};
    Stage stage_{this, "icmp", "Answers echo requests", clock, &IcmpServer::receive};
    Drop ignored_{this, "icmp-ignored", "ICMP packets other than sound echo requests for this address"};

    void receive(Cycle now, StreamIn& in);
    bool is_echo_request(const PacketData& packet) const;

public:
    IcmpServer(Kernel* kernel, NetworkTables& tables);
    StreamIn in{stage_, "icmp.in", ""};
    StreamOut out{this, "icmp.out", "", clock};
};

}  // namespace twinbed::alveo
