#include "models/nic/rss.h"

#include <gtest/gtest.h>

#include "models/core/error.h"
#include "models/core/random.h"
#include "models/ethernet/udp.h"

namespace twinbed::nic {
namespace {

struct HashVector {
    const char* source;
    std::uint16_t source_port;
    const char* destination;
    std::uint16_t destination_port;
    std::uint32_t of_addresses;
    std::uint32_t with_ports;
    std::uint32_t with_mlx5_key;
};

// The first two hashes of each row are from Microsoft's "Verifying the RSS Hash Calculation".
constexpr auto hash_vectors = std::to_array<HashVector>({
    {"66.9.149.187", 2794, "161.142.100.80", 1766, 0x323e8fc2, 0x51ccc178, 0x85d36feb},
    {"199.92.111.2", 14230, "65.69.140.83", 4739, 0xd718262a, 0xc626b0ea, 0xaaef97ac},
    {"24.19.198.95", 12898, "12.22.207.184", 38024, 0xd2d0a5de, 0x5c2b394a, 0x8b7ddcf5},
    {"38.27.205.30", 48228, "209.142.163.6", 2217, 0x82989176, 0xafc7327f, 0x45141288},
    {"153.39.163.191", 44251, "202.188.127.2", 1303, 0x5d1809c5, 0x10e828a2, 0x1deaabe7},
});

std::vector<std::uint8_t> udp_frame(const HashVector& flow) {
    std::vector<std::uint8_t> frame(ethernet::frame::least_size);
    ethernet::write_udp_headers(frame, {0, ethernet::parse_ip(flow.source).value(), flow.source_port},
                                {0, ethernet::parse_ip(flow.destination).value(), flow.destination_port});
    return frame;
}

std::uint32_t hash_of(const char* key, const std::vector<std::uint8_t>& frame) {
    return Toeplitz(Toeplitz::parse_key(key))(read_flow_key(frame).hashed());
}

TEST(Rss, GivesThePublishedHashes) {
    for (const HashVector& flow : hash_vectors) {
        std::vector<std::uint8_t> frame = udp_frame(flow);
        EXPECT_EQ(hash_of("microsoft", frame), flow.with_ports) << flow.source;
        EXPECT_EQ(hash_of("mlx5", frame), flow.with_mlx5_key) << flow.source;
        frame[ethernet::frame::header_size + ethernet::ip::protocol] = ethernet::ip::icmp_protocol;
        EXPECT_EQ(hash_of("microsoft", frame), flow.of_addresses) << flow.source;
    }
}

TEST(Rss, SpreadsTheServicesPortsOverFourQueues) {
    std::uint16_t port = 40'000;
    for (const std::uint32_t queue : {2, 3, 0, 1})
        EXPECT_EQ(hash_of("mlx5", udp_frame({"192.0.2.1", port++, "192.0.2.2", 2574, 0, 0, 0})) % 4, queue);
}

TEST(Rss, AgreesWithTheDefinitionBitByBit) {
    Random random(1, "rss");
    for (int trial = 0; trial < 20; ++trial) {
        Toeplitz::Key key{};
        std::array<std::uint8_t, 36> input{};
        random.fill(key);
        random.fill(input);
        const auto bit = [](const auto& bytes, std::size_t place) { return bytes[place / 8] >> (7 - place % 8) & 1U; };
        std::uint32_t expected = 0;
        for (std::size_t place = 0; place < 8 * input.size(); ++place) {
            for (std::size_t offset = 0; offset < 32; ++offset)
                expected ^= (bit(input, place) & bit(key, place + offset)) << (31 - offset);
        }
        ASSERT_EQ(Toeplitz(key)(input), expected);
    }
}

TEST(Rss, ReadsAKeyAsEthtoolPrintsIt) {
    std::string text = "6D:5a";
    for (int byte = 2; byte < 40; ++byte) text += ":00";
    EXPECT_EQ(Toeplitz::parse_key(text), (Toeplitz::Key{0x6D, 0x5A}));
    EXPECT_THROW(Toeplitz::parse_key("6d:5a"), InputError);
}

}  // namespace
}  // namespace twinbed::nic
