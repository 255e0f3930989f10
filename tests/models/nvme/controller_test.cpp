#include "models/core/bytes.h"
#include "models/core/random.h"
#include "models/host/machine.h"
#include "models/nvme/ssd.h"
#include "platforms/platform.h"
#include "platforms/yaml.h"
#include "tests/support/simulated.h"

// The controller, driven by hand with the offsets and values of the NVMe specification, in ways that no driver would.

namespace twinbed::nvme {
namespace {

struct Entry {
    int opcode = 0;
    int id = 0;
    std::uint64_t prp1 = 0;
    std::uint64_t prp2 = 0;
    std::array<std::uint64_t, 3> words{};  // CDW10 to CDW12
};

struct Answer {
    std::uint64_t result;
    std::uint64_t sq_head;
    std::uint64_t id;
    std::uint64_t phase;
    std::uint64_t status;
};

class BareController : public Simulated {
protected:
    struct Pair {
        int id;
        int entries;
        std::uint64_t submissions = 0;
        std::uint64_t completions = 0;
        int tail = 0;
    };

    void SetUp() override {
        Simulated::SetUp();
        const Node written = parse_yaml("components: {ssd: {model: nvme.ssd, mdts: 0}}", "bench");
        add_platform_settings(written);
        platform = std::make_unique<Platform>(written);
        ssd = dynamic_cast<Ssd*>(platform->models()[0]);
        machine = &host::Machine::above(ssd->endpoint());
        for (Pair* pair : {&admin, &io}) *pair = {pair->id, pair->entries, pin(64_KiB), pin(64_KiB)};
        enable();
    }

    std::uint64_t pin(std::int64_t size) const { return machine->allocate(size, host::Machine::Pages::pinned); }

    void write(std::uint64_t offset, std::uint32_t value) const {
        machine->poster().post(Simulation::now(), ssd->bar() + offset, wire_bytes(value));
        simulation().run();
    }

    std::uint32_t read(std::uint64_t offset) const {
        std::uint32_t value = 0;
        machine->requester().read(Simulation::now(), ssd->bar() + offset, wire_bytes(value));
        return value;
    }

    void enable() {
        admin.tail = io.tail = 0;
        write(0x14, 0);
        write(0x24, (admin.entries - 1) * 0x10001);
        for (const auto& [offset, address] : {std::pair(0x28, admin.submissions), std::pair(0x30, admin.completions)}) {
            write(offset, address);
            write(offset + 4, address >> 32);
        }
        write(0x14, 0x460001);
    }

    void create_io(int completion_entries) {
        ASSERT_EQ(ask(admin, {0x05, 0, io.completions, 0, {1U | (completion_entries - 1U) << 16, 1}}).status, 0U);
        ASSERT_EQ(ask(admin, {0x01, 0, io.submissions, 0, {1U | (io.entries - 1U) << 16, 0x10001}}).status, 0U);
    }

    void place(Pair& pair, const Entry& entry) const {
        std::array<std::uint8_t, 64> bytes{static_cast<std::uint8_t>(entry.opcode), 0,
                                           static_cast<std::uint8_t>(entry.id), 0, 1};
        store_little<8>(&bytes[24], entry.prp1);
        store_little<8>(&bytes[32], entry.prp2);
        for (std::size_t word = 0; word < 3; ++word) store_little<4>(&bytes[40 + 4 * word], entry.words[word]);
        machine->memory().write(pair.submissions + 64UL * pair.tail, bytes);
        pair.tail = (pair.tail + 1) % pair.entries;
    }

    void ring(const Pair& pair) const { write(0x1000 + 8 * pair.id, pair.tail); }

    Answer answer(const Pair& pair, int slot) const {
        std::array<std::uint8_t, 16> bytes{};
        machine->memory().read(pair.completions + 16UL * slot, bytes);
        const std::uint64_t word = load_little<2>(&bytes[14]);
        return {load_little<4>(bytes.data()), load_little<2>(&bytes[8]), load_little<2>(&bytes[12]), word & 1,
                word >> 1 & 0x7FF};
    }

    /// For a pair whose two queues are as long, and have kept in step.
    Answer ask(Pair& pair, const Entry& entry) const {
        const int slot = pair.tail;
        place(pair, entry);
        ring(pair);
        write(0x1004 + 8 * pair.id, pair.tail);
        return answer(pair, slot);
    }

    std::int64_t findings(const std::string& code) const {
        const std::vector<Finding*> all = ssd->declared<Finding>();
        return (*std::ranges::find(all, code, &Finding::name))->count();
    }

    std::unique_ptr<Platform> platform;
    Ssd* ssd = nullptr;
    host::Machine* machine = nullptr;
    Pair admin{0, 16};
    Pair io{1, 8};
};

TEST_P(BareController, ThePhaseInvertsAtEachWrapAndTheHeadFollows) {
    EXPECT_EQ(read(0x1C), 1U);
    create_io(io.entries);
    for (std::uint64_t number = 0; number < 20; ++number) {
        const Answer got = ask(io, {0x00, static_cast<int>(number)});
        EXPECT_EQ(std::tuple(got.id, got.phase, got.sq_head, got.status),
                  std::tuple(number, 1 - number / 8 % 2, (number + 1) % 8, 0U));
    }
}

TEST_P(BareController, AFullCompletionQueueHoldsTheRestBack) {
    create_io(3);
    for (int id = 1; id <= 3; ++id) place(io, {0x00, id});
    ring(io);
    EXPECT_EQ(answer(io, 1).id, 2U);
    EXPECT_EQ(answer(io, 2).phase, 0U);
    EXPECT_NE(static_cast<Model*>(ssd)->waiting_for().find("completion queue 1"), std::string::npos);
    write(0x100C, 1);
    EXPECT_EQ(answer(io, 2).id, 3U);
}

TEST_P(BareController, AChainedListScattersPagesInItsOrder) {
    constexpr std::uint64_t pages = 600;
    constexpr std::uint64_t into_first = 1024;
    create_io(io.entries);
    std::vector<std::uint8_t> data(pages * 4096 - into_first);
    Random("data").fill(data);
    ssd->data().write(512, data);
    // The pages go backwards. The list starts 3 entries before the end of its page, and so takes three pages.
    const std::uint64_t buffer = pin(pages * 4096);
    const std::uint64_t lists = pin(12_KiB);
    const auto page = [&](std::uint64_t number) { return buffer + (pages - 1 - number) * 4096; };
    std::vector<std::uint64_t> entries;
    for (std::uint64_t number = 1; number < pages; ++number) {
        if (entries.size() == 2 || entries.size() == 514) entries.push_back(lists + 4072 + 8 * (entries.size() + 1));
        entries.push_back(page(number));
    }
    machine->memory().write(lists + 4072, bytes_of(std::span(entries)));
    EXPECT_EQ(ask(io, {0x02, 0, page(0) + into_first, lists + 4072, {1, 0, data.size() / 512 - 1}}).status, 0U);
    std::vector<std::uint8_t> got(pages * 4096);
    for (std::uint64_t number = 0; number < pages; ++number)
        machine->memory().read(page(number), std::span(got).subspan(number * 4096, 4096));
    EXPECT_TRUE(std::ranges::equal(std::span(got).subspan(into_first), data));
}

TEST_P(BareController, AnIdThatIsInUseIsAConflict) {
    create_io(io.entries);
    for (int twice = 0; twice < 2; ++twice) place(io, {0x02, 7, pin(4_KiB)});
    ring(io);
    EXPECT_EQ(answer(io, 0).status, 0x003U);
    EXPECT_EQ(answer(io, 1).status, 0x000U);
}

TEST_P(BareController, QueuesAreDeletedInTheirOrder) {
    create_io(io.entries);
    EXPECT_EQ(ask(admin, {0x04, 0, 0, 0, {1}}).status, 0x10CU);
    EXPECT_EQ(ask(admin, {0x00, 0, 0, 0, {1}}).status, 0x000U);
    EXPECT_EQ(ask(admin, {0x04, 0, 0, 0, {1}}).status, 0x000U);
    EXPECT_EQ(ask(admin, {0x04, 0, 0, 0, {1}}).status, 0x101U);
}

TEST_P(BareController, AResetDropsTheQueuesAndKeepsTheData) {
    create_io(io.entries);
    const std::uint64_t buffer = pin(4_KiB);
    std::uint32_t word = 0xC0FFEE;
    machine->memory().write(buffer, wire_bytes(word));
    EXPECT_EQ(ask(io, {0x01, 0, buffer, 0, {9}}).status, 0U);
    enable();
    write(0x1008, 1);
    EXPECT_EQ(findings("bad-doorbell"), 1);
    create_io(io.entries);
    EXPECT_EQ(ask(io, {0x02, 0, buffer + 512, 0, {9}}).status, 0U);
    machine->memory().read(buffer + 512, wire_bytes(word = 0));
    EXPECT_EQ(word, 0xC0FFEEU);
}

TEST_P(BareController, ABadDoorbellCompletesAnEventRequest) {
    place(admin, {0x0C, 5});
    ring(admin);
    EXPECT_EQ(answer(admin, 0).phase, 0U);
    write(0x1000, admin.entries);
    EXPECT_EQ(answer(admin, 0).id, 5U);
    EXPECT_EQ(answer(admin, 0).result, 0x010100U);  // an error, an invalid value, and the log that tells more
}

TEST_P(BareController, AMaskedVectorStaysPendingUntilItIsUnmasked) {
    int interrupts = 0;
    const host::Interrupts::Message message = machine->interrupts().add([&](Time) { ++interrupts; });
    write(0x2000, message.address);
    write(0x2008, message.data);
    ask(admin, {0x0A, 0, 0, 0, {7}});
    EXPECT_EQ(std::pair(interrupts, read(0x3000)), std::pair(0, 1U));
    write(0x200C, 0);
    EXPECT_EQ(std::pair(interrupts, read(0x3000)), std::pair(1, 0U));
}

TEST_P(BareController, AQueueThatItCannotReachIsFatalUntilAReset) {
    const std::uint64_t reachable = std::exchange(admin.submissions, 0x1000);
    enable();
    write(0x1000, 1);
    EXPECT_EQ(read(0x1C) & 2, 2U);
    admin.submissions = reachable;
    enable();
    EXPECT_EQ(read(0x1C), 1U);
}

INSTANTIATE_TEST_SUITE_P(Modes, BareController, testing::Bool(), mode_name);

}  // namespace
}  // namespace twinbed::nvme
