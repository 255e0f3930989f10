#include "models/core/quantity.h"

#include <gtest/gtest.h>

#include "models/core/error.h"
#include "models/core/random.h"

namespace twinbed {
namespace {

struct Spelling {
    const char* text;
    Unit unit;
    double value;
};

TEST(Quantity, ReadsTheSpellingsThatPeopleUse) {
    for (const Spelling& each : std::initializer_list<Spelling>{{"300 MHz", Unit::frequency, 3e8},
                                                                {"300mhz", Unit::frequency, 3e8},
                                                                {"322.265625 MHz", Unit::frequency, 322'265'625},
                                                                {"1.5us", Unit::time, 1.5e-6},
                                                                {"1.1 \u00b5s", Unit::time, 1.1e-6},
                                                                {"2\u00a0ms", Unit::time, 2e-3},
                                                                {"0", Unit::time, 0},
                                                                {"128 KiB", Unit::size, 131'072},
                                                                {"1408", Unit::size, 1408},
                                                                {"1.5 kB", Unit::size, 1500},
                                                                {"100 Gb/s", Unit::bit_rate, 1e11},
                                                                {"25Gbps", Unit::bit_rate, 25e9},
                                                                {"12 GB/s", Unit::byte_rate, 12e9},
                                                                {"1_000_000", Unit::count, 1e6},
                                                                {"1e6", Unit::count, 1e6},
                                                                {"0x100", Unit::count, 256},
                                                                {" +7 ", Unit::count, 7},
                                                                {"30m", Unit::length, 30},
                                                                {"0.1%", Unit::ratio, 1e-3},
                                                                {"1E-9", Unit::ratio, 1e-9},
                                                                {"50 cycles", Unit::cycles, 50}}) {
        EXPECT_EQ(parse_quantity(each.text, each.unit), each.value) << each.text;
    }
}

TEST(Quantity, SaysWhatIsWrong) {
    struct Mistake {
        const char* text;
        Unit unit;
        const char* cause;
    };
    for (const Mistake& each : std::initializer_list<Mistake>{{"300", Unit::frequency, "no unit"},
                                                              {"300 ns", Unit::frequency, "wrong unit"},
                                                              {"100 GB/s", Unit::bit_rate, "b is bits"},
                                                              {"1 Gb", Unit::size, "b is bits"},
                                                              {"1,5 us", Unit::time, "comma"},
                                                              {"1.5", Unit::count, "not whole"},
                                                              {"", Unit::count, "not a number"},
                                                              {"nan", Unit::ratio, "not a number"},
                                                              {"1e999", Unit::ratio, "not a number"},
                                                              {"1.2.3", Unit::ratio, "not a number"}}) {
        try {
            ADD_FAILURE() << each.text << " was read as " << parse_quantity(each.text, each.unit);
        } catch (const InputError& error) {
            EXPECT_NE(std::string(error.what()).find(each.cause), std::string::npos) << error.what();
        }
    }
}

TEST(Quantity, KeepsAll64BitsOfARegisterValue) {
    EXPECT_EQ(parse_unsigned("0xFFFF_FFFF_FFFF_FFFF"), ~0ULL);
    EXPECT_EQ(parse_unsigned("9007199254740993"), (1ULL << 53) + 1);
    EXPECT_THROW(parse_unsigned("-1"), InputError);
    EXPECT_THROW(parse_unsigned("18446744073709551616"), InputError);
}

TEST(Quantity, ExactTextReadsBackUnchanged) {
    Random random(1, "round trip");
    for (int trial = 0; trial < 2000; ++trial) {
        const double value = random.uniform() * std::pow(10.0, static_cast<double>(random.below(24) - 12));
        for (const Unit unit :
             {Unit::ratio, Unit::time, Unit::frequency, Unit::length, Unit::bit_rate, Unit::byte_rate}) {
            ASSERT_EQ(parse_quantity(format_exactly(value, unit), unit), value);
        }
        ASSERT_EQ(parse_quantity(format_exactly(std::round(value), Unit::size), Unit::size), std::round(value));
    }
}

}  // namespace
}  // namespace twinbed
