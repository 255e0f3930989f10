#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace twinbed::nic {

/// The fields by which a NIC tells flows apart.
struct FlowKey {
    /// Both addresses of IPv4 or IPv6, and then both ports of unfragmented TCP or UDP. Empty for what is not IP.
    std::span<const std::uint8_t> hashed() const { return std::span(bytes).first(size); }

    std::array<std::uint8_t, 36> bytes{};
    std::size_t size = 0;
    std::optional<std::uint16_t> udp_port;  ///< the destination, over IPv4
};

/// Looks behind VLAN tags and IPv4 options. The frame is at least 60 bytes long.
FlowKey read_flow_key(std::span<const std::uint8_t> frame);

/// The Toeplitz hash of receive-side scaling.
class Toeplitz {
public:
    using Key = std::array<std::uint8_t, 40>;

    /// Takes 80 hexadecimal digits, perhaps with colons as ethtool prints them, or a key's name. Throws InputError.
    static Key parse_key(std::string_view text);

    explicit Toeplitz(const Key& key);

    std::uint32_t operator()(std::span<const std::uint8_t> input) const {
        std::uint32_t hash = 0;
        for (std::size_t place = 0; place < input.size(); ++place) hash ^= shares_[place][input[place]];
        return hash;
    }

private:
    std::vector<std::array<std::uint32_t, 256>> shares_;  // what each value of each input byte adds
};

}  // namespace twinbed::nic
