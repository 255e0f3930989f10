#include "models/alveo/kernel.h"
#include "tests/models/alveo/card_bench.h"

namespace twinbed {
namespace {

/// Answers with the 12 bytes of TUSER, as two transfers, and on the socket that the payload came from.
struct ShowUser : alveo::Kernel {
    using Kernel::Kernel;

    void answer(Cycle now, StreamIn& /*in*/) {
        const Packet packet = in.take(now, 2);
        Packet first = Packet::piece(4);
        store_big<4>(first->data(), static_cast<std::uint64_t>(packet->user >> 64));
        first->dest = packet->dest;
        out.send(now, std::move(first));
        Packet second = sent.make(stage.time(), 8);
        store_big<8>(second->data(), static_cast<std::uint64_t>(packet->user));
        out.send(now + 1, std::move(second));
    }

    Stage stage{this, "stage", "", clock, calls<&ShowUser::answer>};
    StreamIn in{stage, "in", ""};
    StreamOut out{this, "out", "", clock};
    Source sent{this, "sent", ""};
};

const Models::Add<ShowUser> show_user_model{"show_user", "", "alveo"};

using OwnKernel = CardBench;
INSTANTIATE_TEST_SUITE_P(, OwnKernel, testing::Bool(), mode_name);

TEST_P(OwnKernel, TheExampleAnswersInUpperCase) {
    run("uppercase", "2025", [&] {
        introduce_peer();
        open_socket(9);
        const Frames replies = exchange(datagram("Hello from port 4369"));
        ASSERT_EQ(replies.size(), 1U);
        EXPECT_EQ(std::string(replies[0].begin() + 42, replies[0].end()), "HELLO FROM PORT 4369");
        EXPECT_EQ(card->read("kernel.changed"), 12U);
    });
}

TEST_P(OwnKernel, GetsTheAddressesInTuserAndHasItsShortFramePadded) {
    run("show_user", "2025", [&] {
        introduce_peer();
        open_socket(3);
        const Frames replies = exchange(datagram("x"));
        ASSERT_EQ(replies.size(), 1U);
        EXPECT_EQ(Data(replies[0].begin() + 34, replies[0].end()),
                  hex("2222 1111 0014 0000  c0a80005 c0a8000a 2222 1111  000000000000"));
    });
}

TEST_P(OwnKernel, GetsNeitherTuserNorPaddingInRevision2021) {
    run("show_user", "2021", [&] {
        introduce_peer();
        open_socket(3);
        const Frames replies = exchange(datagram("x"));
        ASSERT_EQ(replies.size(), 1U);
        EXPECT_EQ(Data(replies[0].begin() + 42, replies[0].end()), Data(12));
    });
}

}  // namespace
}  // namespace twinbed
