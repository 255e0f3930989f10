#include <random>

#include "models/ethernet/tester.h"
#include "platforms/platform.h"
#include "platforms/yaml.h"
#include "tb/workloads/nic/driver.h"
#include "tests/support/simulated.h"

// What no shipped driver does: descriptors and doorbells that make no sense.

namespace twinbed::nic {
namespace {

class BadDriver : public Simulated {
protected:
    void SetUp() override {
        Simulated::SetUp();
        const Node written = parse_yaml(R"(
            components: {nic: {model: nic}, tester: {model: ethernet.tester}}
            links: {link: {between: [nic.port, tester.port]}})",
                                        "bench");
        platform = std::make_unique<Platform>(written);
        nic = dynamic_cast<Nic*>(platform->models()[0]);
        machine = &host::Machine::above(nic->endpoint());
        dynamic_cast<ethernet::Tester&>(*platform->models()[1])
            .listen(
                [this](Time, std::span<const std::uint8_t> frame) { frames.emplace_back(frame.begin(), frame.end()); });
        ring = std::make_unique<SendRing>(*nic, 16, nullptr, nullptr);
        buffer = allocate_for_dma(nic->endpoint(), nullptr, 100, "a frame");
        buffer.memory->write(buffer.address, good_frame);
    }

    /// A good frame follows, to show that the queue goes on.
    void send_and_run(const std::vector<SendDescriptor>& descriptors) {
        for (const SendDescriptor& descriptor : descriptors) ring->post(descriptor);
        ring->post({.address = buffer.bus_address, .length = 100, .wants_completion = true});
        ring->ring_doorbell({}, machine->poster());
        simulation().run();
        ring->poll();
        EXPECT_EQ(ring->confirmed(), ring->posted());
        ASSERT_FALSE(frames.empty());
        EXPECT_EQ(frames.back(), good_frame);
    }

    std::int64_t findings(const std::string& code) const {
        std::int64_t count = 0;
        for (const Finding* finding : platform->declared<Finding>())
            count += finding->name() == code ? finding->count() : 0;
        return count;
    }

    const std::vector<std::uint8_t> good_frame = std::vector<std::uint8_t>(100, 0x42);
    std::unique_ptr<Platform> platform;
    Nic* nic = nullptr;
    host::Machine* machine = nullptr;
    std::unique_ptr<SendRing> ring;
    DmaBuffer buffer;
    std::vector<std::vector<std::uint8_t>> frames;
};

TEST_P(BadDriver, AFrameOutsideEveryWindowReadsAsOnes) {
    send_and_run({{.address = 0, .length = 100},
                  {.address = ~std::uint64_t{0} - 10, .length = 100},
                  {.address = buffer.bus_address + 1, .length = 100},
                  {.address = machine->allocate(100, host::Machine::Pages::pageable), .length = 100},
                  {.address = ring->truth().doorbell, .length = 100}});
    EXPECT_EQ(findings("dma-fault"), 5);
    ASSERT_EQ(frames.size(), 6U);
    for (std::size_t number = 0; number < 5; ++number) EXPECT_EQ(frames[number], std::vector<std::uint8_t>(100, 0xFF));
}

TEST_P(BadDriver, AFrameOfAnImpossibleLengthIsSkipped) {
    send_and_run(
        {{.address = buffer.bus_address, .length = 0}, {.address = buffer.bus_address, .length = 0xFFFF'FFFF}});
    EXPECT_EQ(findings("bad-descriptor"), 2);
    EXPECT_EQ(frames.size(), 1U);
}

TEST_P(BadDriver, ADoorbellWithoutAQueueIsIgnored) {
    machine->poster().post_word({}, ring->truth().doorbell + 4096, 1);
    machine->poster().post_word({}, ring->truth().doorbell + Sender::doorbells_size, 1);
    send_and_run({});
    EXPECT_EQ(findings("bad-descriptor"), 1);
    EXPECT_EQ(findings("dma-fault"), 1);
    EXPECT_EQ(frames.size(), 1U);
}

TEST_P(BadDriver, RandomDescriptorsAndDoorbellsBreakNoRule) {
    // GTEST_RANDOM_SEED=N gives others.
    std::mt19937_64 random(GTEST_FLAG_GET(random_seed));
    const auto wild = [&] { return random() >> random() % 64; };
    const SendQueue& queue = ring->truth();
    const auto address = [&] {
        const std::array near{buffer.bus_address,      queue.doorbell, queue.rings.descriptors,
                              queue.rings.completions, wild(),         ~wild()};
        return near.at(random() % near.size()) + (random() % 2 == 0 ? 0 : random() % 512);
    };
    for (int round = 1; round <= 300; ++round) {
        const auto length = static_cast<std::int64_t>(random() % 4 == 0 ? wild() % (1LL << 32) : random() % 128);
        ring->post({0, address(), length, random() % 2 == 0, random() % 2 == 0});
        const Time now = Simulation::now();
        // A count that is far too high keeps the queue busy for good, so those come last.
        machine->poster().post_word(now, address(), round > 200 ? wild() : random() % round);
        ring->ring_doorbell(now, machine->poster());
        simulation().run(now + 1_us);
    }
    simulation().run(Simulation::now() + 100_us);
    EXPECT_GE(queue.sent, ring->posted());
    EXPECT_GT(findings("bad-descriptor"), 0);
    EXPECT_FALSE(frames.empty());
}

INSTANTIATE_TEST_SUITE_P(Modes, BadDriver, testing::Bool(), mode_name);

}  // namespace
}  // namespace twinbed::nic
