#include <fmt/core.h>

#include "models/alveo/network_layer/blocks.h"

namespace twinbed::alveo {

using namespace ethernet;

namespace {

constexpr int headers_size = ip::header_size + udp::header_size;

}  // namespace

UdpSender::UdpSender(Kernel* kernel, NetworkTables& tables) : NetworkBlock(kernel, tables) {
    in_.store_and_forward();
    in_.meter_entry(tables.meters.from_app);
    out.meter_exit(tables.meters.udp_out);
    stage_.feeds(out);
}

void UdpSender::send(Cycle now, StreamIn& in) {
    const std::int64_t size = joiner_.size() + in.front().size();
    if (beats_of(size) > *depth_) [[unlikely]]
        return deadlock(now);
    if (!in.front().last()) [[unlikely]]
        return void(joiner_.add(in.take(now, in.front().beats())));
    Packet packet = joiner_.add(in.take(now, cycles_for(size + headers_size)));
    const int socket = packet->dest;
    if (!tables.is_valid_socket(socket)) [[unlikely]] {
        return invalid_socket_(stage_.time(), std::move(packet), [&] {
            return fmt::format(
                "Payloads were sent to socket {}, which is not a valid entry of the socket table. Fill that entry and "
                "set its valid bit, or correct the kernel's destination.",
                socket);
        });
    }
    add_headers(*packet);
    out.send(now + *latency_, std::move(packet));
}

void UdpSender::add_headers(PacketData& packet) const {
    constexpr std::uint64_t version_and_length = 0x4500;
    constexpr std::uint64_t ttl_and_protocol = 64 << 8 | ip::udp_protocol;
    const NetworkTables::Socket socket = tables.socket(packet.dest);
    const std::uint64_t udp_length = (packet.size() + udp::header_size) & 0xFFFF;
    const std::uint64_t ip_length = (udp_length + ip::header_size) & 0xFFFF;
    const std::uint16_t checksum =
        ~fold_checksum(version_and_length + ip_length + ttl_and_protocol + tables.ip() + socket.their_ip);

    // The id, the flags and the UDP checksum are 0.
    std::uint8_t* header = packet.prepend(headers_size);
    store_big<8>(header + ip::version, version_and_length << 48 | ip_length << 32);
    store_big<4>(header + ip::ttl, ttl_and_protocol << 16 | checksum);
    store_big<4>(header + ip::source, tables.ip());
    store_big<4>(header + ip::destination, socket.their_ip);
    store_big<8>(header + ip::header_size,
                 std::uint64_t{socket.my_port} << 48 | std::uint64_t{socket.their_port} << 32 | udp_length << 16);
}

void UdpSender::deadlock(Cycle now) {
    in_.pause("is deadlocked on a payload that is larger than its UDP TX FIFO");
    deadlock_.raise(clock.edge(now), [&] {
        return fmt::format(
            "Nothing can be sent any more: a payload must fit in the UDP TX FIFO whole, and one was larger than its "
            "{} bytes, or had no end. Send shorter packets; a generator's number_beats must not be 0.",
            *depth_ * beat_bytes);
    });
}

UdpReceiver::UdpReceiver(Kernel* kernel, NetworkTables& tables) : NetworkBlock(kernel, tables) {
    in.meter_exit(tables.meters.udp_in);
    out_.meter_exit(tables.meters.to_app);
    stage_.feeds(out_);
}

void UdpReceiver::receive(Cycle now, StreamIn& /*in*/) {
    Packet packet = in.take(now, in.front().beats());
    if (packet->size() < headers_size) [[unlikely]]
        packet->resize(headers_size);
    const std::uint8_t* header = packet->data();
    const auto destination = static_cast<IpAddress>(load_big<4>(header + ip::destination));
    const NetworkTables::Socket wanted{
        static_cast<IpAddress>(load_big<4>(header + ip::source)),
        static_cast<std::uint16_t>(load_big<2>(header + ip::header_size + udp::source_port)),
        static_cast<std::uint16_t>(load_big<2>(header + ip::header_size + udp::destination_port))};

    // The lowest index wins, and the valid bit is not consulted.
    int index = destination == tables.ip() ? 0 : tables.socket_count();
    while (index < tables.socket_count() && tables.socket(index) != wanted) ++index;
    if (index == tables.socket_count()) [[unlikely]] {
        return no_socket_(stage_.time(), std::move(packet), [&] { return explain_miss(wanted, destination); });
    }
    const Cycle beats_before = packet->beats();
    packet->strip(headers_size);
    packet->span -= beats_before - packet->beats();
    packet->dest = static_cast<std::uint16_t>(index);
    const std::uint64_t low =
        std::uint64_t{wanted.their_ip} << 32 | std::uint64_t{wanted.my_port} << 16 | wanted.their_port;
    packet->user = has_user_ ? __uint128_t{destination} << 64 | low : 0;
    out_.send(now + *latency_, std::move(packet));
}

std::string UdpReceiver::explain_miss(const NetworkTables::Socket& wanted, IpAddress destination) const {
    if (destination != tables.ip()) {
        return fmt::format(
            "UDP packets for {} were dropped, because ip_address is {}. Correct that, or the sender's socket.",
            format_ip(destination), format_ip(tables.ip()));
    }
    return fmt::format(
        "UDP packets were dropped, because no socket has theirIP {}, theirPort {} and myPort {}. Add one that mirrors "
        "the sender's socket.",
        format_ip(wanted.their_ip), wanted.their_port, wanted.my_port);
}

}  // namespace twinbed::alveo
