#include "models/core/memory.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "models/core/quantity.h"
#include "models/core/random.h"

namespace twinbed {
namespace {

/// Half of its copies can share pages, which are then written, cleared and copied again on either side.
void compare_with_arrays(std::uint64_t seed) {
    constexpr std::uint64_t base = 0x7FFF'FFFF'B000;  // a table of pages ends inside the range
    std::array<SparseMemory, 3> memories;
    std::array<std::vector<std::uint8_t>, 3> plain;
    plain.fill(std::vector<std::uint8_t>(42'000));
    Random random(seed, "memory");
    for (int trial = 0; trial < 300; ++trial) {
        const std::size_t own = random.below(3);
        const std::int64_t at = random.below(2) == 0 ? random.below(28'000) : 4096 * random.below(7);
        const std::span part = std::span(plain[own]).subspan(at, random.below(random.below(2) == 0 ? 13'000 : 1000));
        const std::int64_t action = random.below(6);
        std::ranges::fill(part, 0);
        if (action == 0) {
            memories[own].clear(base + at, part.size());
        } else if (action <= 2) {
            const std::size_t other = (own + 1 + random.below(2)) % 3;
            const std::int64_t from = action == 1 ? random.below(28'000) : 4096 * random.below(7) + at % 4096;
            std::copy_n(plain[other].begin() + from, part.size(), part.begin());
            memories[own].copy(base + at, memories[other], base + from, part.size());
        } else {
            if (action > 3) random.fill(part);
            memories[own].write(base + at, part);
        }
        for (std::size_t one = 0; one < memories.size(); ++one) {
            std::vector<std::uint8_t> read(plain[one].size(), 0xAA);
            memories[one].read(base, read);
            ASSERT_TRUE(read == plain[one]) << "seed " << seed << ", trial " << trial;
        }
    }
}

TEST(SparseMemory, ActsLikeAnArray) {
    const char* wanted = std::getenv("TWINBED_SEEDS");
    for (std::uint64_t seed = 0; seed < (wanted ? std::stoull(wanted) : 10); ++seed) compare_with_arrays(seed);
}

TEST(SparseMemory, KeepsOnlyWhatIsNotZero) {
    SparseMemory memory;
    memory.write(100, std::vector<std::uint8_t>(40'000));
    EXPECT_EQ(memory.resident_pages(), 0U);
    memory.write(5_GiB - 1, std::vector<std::uint8_t>{1, 2});
    EXPECT_EQ(memory.resident_pages(), 2U);
    SparseMemory other;
    other.copy(0, memory, 0, 80_GiB);
    EXPECT_EQ(other.resident_pages(), 2U);
    memory.clear(0, 80_GiB);
    EXPECT_EQ(memory.resident_pages(), 0U);
}

TEST(Allocator, GivesTheLowestRangeThatFits) {
    Allocator allocator(1000, 100, 10);
    EXPECT_EQ(allocator.allocate(11), 1000U);
    EXPECT_EQ(allocator.allocate(50), 1020U);
    EXPECT_EQ(allocator.allocate(31), std::nullopt);
    EXPECT_EQ(allocator.free(1000), 20);
    EXPECT_EQ(allocator.allocate(30), 1070U);
    EXPECT_EQ(allocator.allocate(20), 1000U);
    EXPECT_TRUE(allocator.holds(1020, 50));
    EXPECT_FALSE(allocator.holds(1019, 2));
    EXPECT_FALSE(allocator.holds(1020, ~std::uint64_t{0}));
    EXPECT_FALSE(allocator.holds(999, 1));
}

TEST(Memory, WakesOnlyThePollersOfWhatWasWritten) {
    Memory memory;
    std::vector<std::int64_t> times;
    memory.watch(100, 8, [&](Time now) { times.push_back(now.ps); });
    for (const std::int64_t address : {96, 97, 107, 108})
        memory.store(Time{address}, address, std::vector<std::uint8_t>(4));
    EXPECT_EQ(times, (std::vector<std::int64_t>{97, 107}));
}

}  // namespace
}  // namespace twinbed
