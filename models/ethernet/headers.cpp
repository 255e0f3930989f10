#include "models/ethernet/headers.h"

#include <charconv>

#include <fmt/core.h>

namespace twinbed::ethernet {
namespace {

std::optional<std::uint64_t> parse_octets(std::string_view text, int count, char separator, int base) {
    const char* at = text.data();
    const char* end = text.data() + text.size();
    std::uint64_t value = 0;
    for (int index = 0; index < count; ++index) {
        if (index > 0 && (at == end || *at++ != separator)) return std::nullopt;
        std::uint8_t octet = 0;
        const auto result = std::from_chars(at, end, octet, base);
        if (result.ec != std::errc{}) return std::nullopt;
        at = result.ptr;
        value = value << 8 | octet;
    }
    if (at != end) return std::nullopt;
    return value;
}

}  // namespace

std::uint16_t internet_checksum(std::span<const std::uint8_t> bytes) {
    // The sum comes out the same for any word size and byte order (RFC 1071), so this takes the fastest.
    std::uint64_t sum = 0;
    std::size_t at = 0;
    for (; at + 8 <= bytes.size(); at += 8) sum += load_little<4>(&bytes[at]) + load_little<4>(&bytes[at + 4]);
    for (; at < bytes.size(); ++at) sum += std::uint64_t{bytes[at]} << (at % 2 * 8);
    return swap_bytes<2>(~fold_checksum(sum));
}

std::string format_ip(IpAddress address) {
    return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 0xFF, address >> 8 & 0xFF, address & 0xFF);
}

std::string format_mac(MacAddress address) {
    std::string text;
    for (int shift = 40; shift >= 0; shift -= 8)
        text += fmt::format("{:02x}{}", address >> shift & 0xFF, shift > 0 ? ":" : "");
    return text;
}

std::optional<IpAddress> parse_ip(std::string_view text) { return parse_octets(text, 4, '.', 10); }
std::optional<MacAddress> parse_mac(std::string_view text) { return parse_octets(text, 6, ':', 16); }

}  // namespace twinbed::ethernet
