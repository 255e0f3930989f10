// Frames on the card's cable, byte for byte. The expected ones follow RFC 768, 791, 792 and 826, and VNx's quirks.

#include "tests/models/alveo/card_bench.h"

namespace twinbed {
namespace {

constexpr const char* arp_padding = "000000000000 434f46464545 000000000000";  // "COFFEE" at bytes 48 to 53

Data who_has_peer() {
    return hex(
        std::string("ffffffffffff 000a35029de5 0806  0001 0800 0604 0001 000a35029de5 c0a80005 000000000000 c0a8000a") +
        arp_padding);
}

/// `checksum` is the IP header's, for which b922 is right.
Data ping(const std::string& checksum = "b922") {
    return hex("000a35029de5 02000000000a 0800  4500 002e 004d 4000 4001" + checksum +
               "c0a8000a c0a80005  0800 f5fa 0102 0003  010000000000000000000000000000000000");
}

using NetworkLayer = CardBench;
INSTANTIATE_TEST_SUITE_P(, NetworkLayer, testing::Bool(), mode_name);

TEST_P(NetworkLayer, AnswersAnArpRequestAndLearnsNothingFromIt) {
    run("uppercase", "2025", [&] {
        const std::string request =
            "ffffffffffff 02000000000a 0806  0001 0800 0604 0001 02000000000a c0a8000a 000000000000";
        EXPECT_EQ(
            exchange(hex(request + "c0a80005")),
            Frames{hex(
                std::string(
                    "02000000000a 000a35029de5 0806  0001 0800 0604 0002 000a35029de5 c0a80005 02000000000a c0a8000a") +
                arp_padding)});
        EXPECT_TRUE(exchange(hex(request + "c0a80006")).empty());
        EXPECT_EQ(probe("arp_valid_offset[2]"), 0U);
    });
}

TEST_P(NetworkLayer, KeepsItsArpTableInWireOrder) {
    run("uppercase", "2025", [&] {
        introduce_peer();
        EXPECT_EQ(probe("arp_valid_offset[2]"), 0x01'0000U);
        EXPECT_EQ(probe("arp_ip_addr_offset[10]"), 0x0A00'A8C0U);
        EXPECT_EQ(probe("arp_mac_addr_offset[10]"), 0x0A00'0000'0002U);
    });
}

TEST_P(NetworkLayer, LosesTheFirstPingAndAnswersTheNext) {
    run("uppercase", "2025", [&] {
        EXPECT_EQ(exchange(ping()), Frames{who_has_peer()});
        introduce_peer();
        EXPECT_EQ(exchange(ping()),
                  Frames{hex("02000000000a 000a35029de5 0800  4500 002e 004d 4000 8001 7922 c0a80005 c0a8000a"
                             "0000 fdfa 0102 0003  010000000000000000000000000000000000")});
        EXPECT_TRUE(exchange(ping("b923")).empty());
        EXPECT_EQ(probe("icmp_in_packets"), 3U);
        EXPECT_EQ(probe("icmp_out_packets"), 2U);
        EXPECT_EQ(probe("ethhi_out_packets"), 1U);
    });
}

TEST_P(NetworkLayer, DeliversEthernetPaddingAndSendsSoundHeaders) {
    run("uppercase", "2025", [&] {
        introduce_peer();
        open_socket(0);
        EXPECT_EQ(exchange(datagram("a")),
                  Frames{hex("02000000000a 000a35029de5 0800  4500 002e 0000 0000 4011 f95f c0a80005 c0a8000a"
                             "2222 1111 001a 0000  410000000000000000000000000000000000")});
    });
}

TEST_P(NetworkLayer, TheLowestSocketReceivesEvenIfItIsNotValid) {
    run("uppercase", "2025", [&] {
        introduce_peer();
        open_socket(4, false);
        open_socket(5);
        EXPECT_TRUE(exchange(datagram("a")).empty());
        EXPECT_EQ(probe("app_in_packets"), 1U);
        EXPECT_EQ(probe("app_out_packets"), 1U);
        EXPECT_EQ(probe("udp_out_packets"), 0U);
    });
}

TEST_P(NetworkLayer, SendsToTheGatewayOutsideItsSubnet) {
    run("uppercase", "2025", [&] {
        open_socket(0);
        card->write("networklayer_0.ip_mask", 0xFFFF'FFF8);
        const Frames sent = exchange(datagram("a"));
        ASSERT_EQ(sent.size(), 1U);
        EXPECT_EQ(Data(sent[0].begin() + 38, sent[0].begin() + 42), hex("c0a80001"));
    });
}

TEST_P(NetworkLayer, PassesTcpAndNoOtherProtocolThroughItsClassifier) {
    run("uppercase", "2025", [&] {
        open_socket(0);
        for (const auto& [offset, value] :
             {std::pair(12, 0x81), std::pair(12, 0x86), std::pair(23, 132), std::pair(23, 6)}) {
            Data frame = datagram("a");
            frame[offset] = value;
            EXPECT_TRUE(exchange(frame).empty());
        }
        EXPECT_EQ(probe("eth_in_packets"), 4U);
        EXPECT_EQ(probe("pkth_in_packets"), 1U);
        EXPECT_EQ(probe("udp_in_packets"), 0U);
    });
}

TEST_P(NetworkLayer, TheCmacDropsRuntsAndCutsOverlongFrames) {
    run("uppercase", "2025", [&] {
        exchange(datagram("a"), false);
        exchange(datagram(std::string(10'000, 'a')));
        card->write("cmac_0.stat_pm_tick", 1);
        EXPECT_EQ(card->read("cmac_0.stat_rx_total_packets_undersize"), 1U);
        EXPECT_EQ(card->read("cmac_0.stat_rx_total_packets_toolong"), 1U);
        EXPECT_EQ(card->read("cmac_0.stat_rx_total_good_packets"), 0U);
        EXPECT_EQ(probe("eth_in_bytes"), 9596U);
    });
}

}  // namespace
}  // namespace twinbed
