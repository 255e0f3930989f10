#include "models/alveo/network_layer/blocks.h"

namespace twinbed::alveo {

using namespace ethernet;

namespace {

Packet make_arp(Source& source, Time now, const NetworkTables& tables, int operation, MacAddress to,
                MacAddress target_mac, IpAddress target_ip) {
    constexpr std::string_view signature = "COFFEE";  // the stack's authors left it in the padding
    constexpr int signature_offset = 48;
    Packet made = source.make(now, frame::least_size);
    std::ranges::fill(made->bytes(), 0);
    store_big<6>(made->data() + frame::destination, to);
    store_big<6>(made->data() + frame::source, tables.mac());
    store_big<2>(made->data() + frame::type, frame::arp_type);
    std::uint8_t* body = made->data() + frame::header_size;
    store_big<6>(body + arp::formats, arp::ethernet_and_ipv4);
    store_big<2>(body + arp::operation, operation);
    store_big<6>(body + arp::sender_mac, tables.mac());
    store_big<4>(body + arp::sender_ip, tables.ip());
    store_big<6>(body + arp::target_mac, target_mac);
    store_big<4>(body + arp::target_ip, target_ip);
    std::ranges::copy(signature, made->data() + signature_offset);
    return made;
}

}  // namespace

Packet make_arp_request(Source& source, Time now, const NetworkTables& tables, IpAddress wanted) {
    return make_arp(source, now, tables, arp::request, broadcast, 0, wanted);
}

ArpServer::ArpServer(Kernel* kernel, NetworkTables& tables, Transmitter& sender)
    : NetworkBlock(kernel, tables), sender_(sender) {
    shares_state();  // the ARP table
    out.meter_exit(tables.meters.arp_out);
    scan_timer_.feeds(out);
}

void ArpServer::receive(Cycle now, StreamIn& /*in*/) {
    PacketData& frame = in.front();
    const bool complete = frame.size() >= frame::header_size + arp::size;
    const std::uint8_t* body = frame.data() + frame::header_size;
    const bool for_us = complete && load_big<4>(body + arp::target_ip) == tables.ip();
    const std::uint64_t operation = for_us ? load_big<2>(body + arp::operation) : 0;
    if (operation == arp::request) {
        // A request is answered, but teaches nothing.
        if (stage_.must_wait_for(out, now)) return;
        out.send(now + *latency_,
                 make_arp(sent_, stage_.time(), tables, arp::reply, load_big<6>(frame.data() + frame::source),
                          load_big<6>(body + arp::sender_mac), load_big<4>(body + arp::sender_ip)));
    } else if (operation == arp::reply) {
        tables.learn(load_big<4>(body + arp::sender_ip), load_big<6>(body + arp::sender_mac));
    }
    received_.deliver(metered(tables.meters.arp_in, now, in.take(now, frame.beats())));
}

void ArpServer::start_scan(Cycle now) {
    if (scan_timer_.expiry() != no_cycle) return;
    next_entry_ = 0;
    sender_.hold_ip();
    scan_timer_.set(now + 1);
}

void ArpServer::scan_next(Cycle now) {
    const IpAddress wanted = (tables.ip() & ~IpAddress{0xFF}) + next_entry_;
    if (!tables.look_up(wanted)) out.send(now, make_arp_request(sent_, scan_timer_.time(), tables, wanted));
    if (++next_entry_ < NetworkTables::arp_entries) return scan_timer_.set(now + *latency_);
    sender_.release_ip(now + 1);
}

}  // namespace twinbed::alveo
