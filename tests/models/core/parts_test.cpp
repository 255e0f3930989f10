#include <map>

#include <gtest/gtest.h>

#include "models/core/fifo.h"
#include "models/core/ledger.h"
#include "models/core/random.h"
#include "models/core/resource.h"
#include "models/core/settings.h"

namespace twinbed {
namespace {

TEST(Clock, DoesNotDriftInAnHour) {
    const Clock clock(Frequency{322'265'625});
    EXPECT_EQ(clock.edge(std::int64_t{322'265'625} * 3600).ps, (3600_s).ps);
}

TEST(Clock, FindsTheFirstEdgeAtOrAfterAnyTime) {
    Random random(2, "edges");
    for (int trial = 0; trial < 20'000; ++trial) {
        // Round frequencies have edges on whole picoseconds, where rounding errors would show.
        const double hertz =
            trial % 2 == 0 ? 1e6 * static_cast<double>(1 + random.below(2000)) : 1e6 + 2e9 * random.uniform();
        const Clock clock({hertz}, random.uniform());
        const Cycle cycle = 1 + random.below(std::int64_t{1} << (1 + trial % 40));
        const Time edge = clock.edge(cycle);
        ASSERT_EQ(clock.next_cycle(edge - 1_ps), cycle) << hertz;
        ASSERT_EQ(clock.next_cycle(edge), cycle) << hertz;
        ASSERT_EQ(clock.next_cycle(edge + 1_ps), cycle + 1) << hertz;
    }
}

TEST(Serializer, CarriesFractionsOfAPicosecond) {
    Serializer bus(ByteRate{3e9});
    for (int byte = 0; byte < 3'000'000; ++byte) bus.reserve({}, 1);
    EXPECT_EQ(bus.free_at().ps, (1_ms).ps);
    EXPECT_EQ(bus.reserve(2_ms, 3).start.ps, (2_ms).ps);
}

TEST(Fifo, HasTheLevelThatItsDeparturesImply) {
    Settings settings;
    Scope scope("test", settings);
    Fifo fifo(&scope, "fifo", picosecond_clock, {1000}, "bytes");
    Random random(3, "fifo");
    std::multimap<Cycle, std::int64_t> departures;
    Cycle leaves = 0;
    for (Cycle now = 0; now < 20'000; now += random.below(10)) {
        std::int64_t level = 0;
        for (auto later = departures.upper_bound(now); later != departures.end(); ++later) level += later->second;
        ASSERT_EQ(fifo.room(now), 1000 - level);
        const std::int64_t size = 1 + random.below(100);
        if (level + size > 1000) continue;
        leaves = std::max(leaves, now) + 1 + random.below(9);
        fifo.hold(now, leaves, size);
        departures.emplace(leaves, size);
    }
    EXPECT_GT(fifo.peak(), 900);
}

TEST(Random, DependsOnTheSeedAndTheNameAlone) {
    EXPECT_EQ(Random(1, "link").next(), Random(1, "link").next());
    EXPECT_NE(Random(1, "link").next(), Random(2, "link").next());
    EXPECT_NE(Random(1, "ab").next(), Random(1, "ba").next());
}

TEST(Packet, ARepeatedBeatReadsAsIfItHadBeenWritten) {
    Settings settings;
    Scope scope("test", settings);
    Source source(&scope, "source", "");
    Random random(5, "packet");
    for (int trial = 0; trial < 500; ++trial) {
        std::vector<std::uint8_t> plain(64 + random.below(300));
        Packet packet = source.make({}, std::ssize(plain));
        random.fill(packet->bytes());
        for (std::size_t at = 0; at < plain.size(); ++at) plain[at] = packet->data()[at % 64];
        packet->repeat();
        for (int step = 0; step < 4; ++step) {
            const std::int64_t count = random.below(90);
            if (const std::int64_t kind = random.below(3); kind == 0) {
                std::fill_n(packet->prepend(count), count, step);
                plain.insert(plain.begin(), count, step);
            } else if (kind == 1) {
                packet->strip(count);
                plain.erase(plain.begin(), plain.begin() + std::min(count, std::ssize(plain)));
            } else {
                packet->resize(count * 4);
                plain.resize(count * 4);
            }
        }
        ASSERT_TRUE(std::ranges::equal(packet->bytes(), plain)) << "trial " << trial;
    }
}

}  // namespace
}  // namespace twinbed
