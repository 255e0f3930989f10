#include "models/alveo/network_layer/blocks.h"

namespace twinbed::alveo {

using namespace ethernet;

IcmpServer::IcmpServer(Kernel* kernel, NetworkTables& tables) : NetworkBlock(kernel, tables) {
    out.meter_exit(tables.meters.icmp_out);
    stage_.feeds(out);
}

bool IcmpServer::is_echo_request(const PacketData& packet) const {
    return packet.size() >= ip::header_size + icmp::header_size &&
           load_big<4>(packet.data() + ip::destination) == tables.ip() &&
           internet_checksum(packet.bytes().first(ip::header_size)) == 0 &&
           packet.data()[ip::header_size + icmp::type] == icmp::echo_request;
}

void IcmpServer::receive(Cycle now, StreamIn& /*in*/) {
    constexpr std::uint8_t reply_ttl = 128;
    Packet packet = metered(tables.meters.icmp_in, now, in.take(now, in.front().beats()));
    if (!is_echo_request(*packet)) {
        return ignored_(stage_.time(), std::move(packet), [] {
            return "ICMP packets were ignored. VNx answers only echo requests for its own address that have a good IP "
                   "checksum; check the address that was pinged.";
        });
    }
    std::uint8_t* header = packet->data();
    store_big<4>(header + ip::destination, load_big<4>(header + ip::source));
    store_big<4>(header + ip::source, tables.ip());
    header[ip::ttl] = reply_ttl;
    store_big<2>(header + ip::checksum, 0);
    store_big<2>(header + ip::checksum, internet_checksum(packet->bytes().first(ip::header_size)));

    // The checksum is adjusted for the new type, not computed anew.
    std::uint8_t* message = header + ip::header_size;
    message[icmp::type] = icmp::echo_reply;
    store_big<2>(message + icmp::checksum,
                 fold_checksum(load_big<2>(message + icmp::checksum) + (icmp::echo_request << 8)));
    out.send(now + *latency_, std::move(packet));
}

}  // namespace twinbed::alveo
