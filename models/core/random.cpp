#include "models/core/random.h"

#include "models/core/bytes.h"
#include "models/core/simulation.h"

namespace twinbed {

Random::Random(std::uint64_t seed, std::string_view name) : state_(seed) {
    state_ = next();
    for (const char letter : name) state_ = next() ^ static_cast<std::uint8_t>(letter);
}

Random::Random(std::string_view name) : Random(simulation().seed, name) {}

std::uint64_t Random::next() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
}

void Random::fill(std::span<std::uint8_t> bytes) {
    for (; bytes.size() >= 8; bytes = bytes.subspan(8)) store_little<8>(bytes.data(), next());
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(next());
}

}  // namespace twinbed
