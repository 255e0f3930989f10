#include "models/nic/rss.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "models/ethernet/headers.h"

namespace twinbed::nic {
namespace {

using namespace ethernet;

constexpr const char* mlx5_key = "2cc681d15bdbf4f7fca28319db1a3e946b9e38d92c9c03d1ad9944a7d9563d59063c25f3fc1fdc2a";
constexpr const char* microsoft_key =
    "6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa";

void append(FlowKey& key, std::span<const std::uint8_t> bytes) {
    copy_bytes(bytes, &key.bytes[key.size]);
    key.size += bytes.size();
}

/// Returns whether there were ports.
bool append_ports(FlowKey& key, int protocol, std::span<const std::uint8_t> packet, std::size_t header) {
    constexpr std::size_t both_ports = 4;
    if ((protocol != ip::udp_protocol && protocol != ip::tcp_protocol) || packet.size() < header + both_ports)
        return false;
    append(key, packet.subspan(header, both_ports));
    return true;
}

}  // namespace

FlowKey read_flow_key(std::span<const std::uint8_t> frame) {
    std::size_t type = frame::type;
    for (int tags = 0; tags < 2 && frame::is_tag(load_big<2>(&frame[type])); ++tags) type += frame::tag_size;
    const std::span packet = frame.subspan(type + 2);
    FlowKey key;
    if (load_big<2>(&frame[type]) == frame::ipv4_type) {
        append(key, packet.subspan(ip::source, 8));
        const std::size_t header = ip::size_of_header(packet.data());
        const bool is_whole = header >= ip::header_size && !ip::is_fragment(packet.data());
        if (is_whole && append_ports(key, packet[ip::protocol], packet, header) &&
            packet[ip::protocol] == ip::udp_protocol) {
            key.udp_port = load_big<2>(&packet[header + udp::destination_port]);
        }
    } else if (load_big<2>(&frame[type]) == frame::ipv6_type && packet.size() >= ipv6::header_size) {
        append(key, packet.subspan(ipv6::source, 32));
        append_ports(key, packet[ipv6::next_header], packet, ipv6::header_size);
    }
    return key;
}

Toeplitz::Key Toeplitz::parse_key(std::string_view text) {
    std::string digits = replace_all(lower_case(trim(text)), ":", "");
    if (digits == "mlx5") digits = mlx5_key;
    if (digits == "microsoft") digits = microsoft_key;
    Key key{};
    if (digits.size() != 2 * key.size() || digits.find_first_not_of("0123456789abcdef") != std::string::npos)
        throw InputError(fmt::format("'{}' is no RSS key; write mlx5, microsoft, or 80 hexadecimal digits", text));
    for (std::size_t place = 0; place < key.size(); ++place)
        key[place] = std::stoi(digits.substr(2 * place, 2), nullptr, 16);
    return key;
}

Toeplitz::Toeplitz(const Key& key) : shares_(FlowKey{}.bytes.size()) {
    for (std::size_t place = 0; place < shares_.size(); ++place) {
        const std::uint64_t window = load_big<5>(&key[place]);
        for (unsigned value = 1; value < 256; ++value) {
            // The byte's top bit selects the key's 32 bits from this place on, and each lower bit those one further.
            const int lowest = std::countr_zero(value);
            shares_[place][value] =
                shares_[place][value & (value - 1)] ^ static_cast<std::uint32_t>(window >> (lowest + 1));
        }
    }
}

}  // namespace twinbed::nic
