#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace twinbed {

static_assert(std::endian::native == std::endian::little, "twinbed needs a little-endian host");

template <int Size>
constexpr std::uint64_t swap_bytes(std::uint64_t value) {
    if constexpr (Size == 2) return __builtin_bswap16(value);
    if constexpr (Size == 4) return __builtin_bswap32(value);
    return __builtin_bswap64(value) >> (64 - 8 * Size);
}

template <int Size>
std::uint64_t load_little(const std::uint8_t* at) {
    // Odd sizes go in two loads: a copy into part of a word would stall the load of the whole word that follows.
    constexpr int head = std::bit_floor(unsigned{Size});
    std::uint64_t value = 0;
    std::memcpy(&value, at, head);
    if constexpr (head < Size) value |= load_little<Size - head>(at + head) << (8 * head);
    return value;
}

template <int Size>
void store_little(std::uint8_t* at, std::uint64_t value) {
    std::memcpy(at, &value, Size);
}

template <int Size>
std::uint64_t load_big(const std::uint8_t* at) {
    return swap_bytes<Size>(load_little<Size>(at));
}

template <int Size>
void store_big(std::uint8_t* at, std::uint64_t value) {
    store_little<Size>(at, swap_bytes<Size>(value));
}

/// Returns the end of the copy. With GCC 12, std::ranges::copy moves constant bytes one at a time.
inline std::uint8_t* copy_bytes(std::span<const std::uint8_t> from, std::uint8_t* to) {
    if (!from.empty()) std::memcpy(to, from.data(), from.size());
    return to + from.size();
}

constexpr std::uint64_t low_bits(int count) {
    return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

}  // namespace twinbed
