// A star with seeded traffic, whose deliveries are compared with a sorted list of what was sent.

#include <deque>
#include <random>
#include <set>

#include "models/core/frame_port.h"
#include "models/core/model.h"
#include "models/core/stream.h"
#include "platforms/lanes.h"
#include "tb/workloads/host.h"
#include "tests/support/simulated.h"

namespace twinbed {
namespace {

constexpr Time hub_delay = 300_ns;
constexpr Time cable_delay = 10_ns;

/// Sends at given times, and notes when it does so and when a frame comes.
struct Leaf : Model {
    Leaf(const sc_core::sc_module_name& name, std::set<Time> times) : Model(name), to_send(std::move(times)) {
        timer.set(to_send.begin()->ps);
        in.delay_by(cable_delay);
    }

    Time output_delay() const override { return cable_delay; }
    void accept(Time now, Packet /*frame*/) { actions.push_back(now); }

    void send(Cycle now) {
        actions.push_back(Time{now});
        out.send(Time{now} + cable_delay, sent.make(Time{now}, 64));
        if (const auto next = to_send.upper_bound(Time{now}); next != to_send.end()) timer.set(next->ps);
    }

    std::set<Time> to_send;
    std::vector<Time> actions;
    Timer timer{this, picosecond_clock, calls<&Leaf::send>};
    Source sent{this, "sent", ""};
    FrameIn in{this, "in", "", calls<&Leaf::accept>};
    FrameOut out{this, "out", ""};
};

/// Deals the frames out to its ports in turn, so that any change of their order shows.
struct Dealer : Model {
    struct Side : Block {
        Side(Dealer* dealer, const std::string& name)
            : Block(dealer), dealer(*dealer), in(this, name + "_in", "", calls<&Side::accept>), out(this, name, "") {
            shares_state();
            in.delay_by(hub_delay);
        }

        void accept(Time now, Packet frame) {
            dealer.sides[dealer.dealt++ % dealer.sides.size()].out.send(now, std::move(frame));
        }

        Dealer& dealer;
        FrameIn in;
        FrameOut out;
    };

    Dealer(const sc_core::sc_module_name& name, int count) : Model(name) {
        for (int number = 0; number < count; ++number) sides.emplace_back(this, "side" + std::to_string(number));
    }

    Time input_delay() const override { return hub_delay; }

    std::deque<Side> sides;
    std::size_t dealt = 0;
};

/// Bursts and long silences on a coarse grid, so that times tie and lanes fall idle.
std::set<Time> random_times(std::mt19937& random) {
    std::set<Time> times;
    for (Time time; times.size() < 200;) times.insert(time += 10_ns * (random() % (random() % 20 == 0 ? 3000 : 30)));
    return times;
}

std::vector<std::multiset<Time>> expected_actions(const std::deque<Leaf>& leaves) {
    std::vector<std::multiset<Time>> actions;
    std::multiset<Time> sent;
    for (const Leaf& leaf : leaves) {
        actions.emplace_back(leaf.to_send.begin(), leaf.to_send.end());
        sent.insert(leaf.to_send.begin(), leaf.to_send.end());
    }
    for (std::size_t turn = 0; const Time time : sent)
        actions[turn++ % leaves.size()].insert(time + cable_delay + hub_delay + cable_delay);
    return actions;
}

using Lanes = Simulated;
INSTANTIATE_TEST_SUITE_P(, Lanes, testing::Bool(), mode_name);

TEST_P(Lanes, EachActsInTimeOrderAndAHostSeesAllBeforeItsTime) {
    constexpr int count = 20;
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure has to repeat
    Dealer dealer("dealer", count);
    std::deque<Leaf> leaves;
    std::vector<Model*> models{&dealer};
    std::vector<std::pair<std::string, std::string>> neighbours;
    for (Dealer::Side& side : dealer.sides) {
        Leaf& leaf = leaves.emplace_back(side.out.name().c_str(), random_times(random));
        leaf.out.connect(side.in);
        side.out.connect(leaf.in);
        models.push_back(&leaf);
        neighbours.emplace_back(leaf.path(), dealer.path());
    }
    const LanePlan plan = find_lanes(models, neighbours);
    EXPECT_EQ(plan.lanes.at(leaves.back().path()), leaves.size());
    agenda.plan_lanes(plan);

    const std::vector<std::multiset<Time>> expected = expected_actions(leaves);
    const auto check_until = [&](Time end) {
        for (std::size_t index = 0; index < leaves.size(); ++index)
            EXPECT_EQ(leaves[index].actions, std::vector(expected[index].begin(), expected[index].lower_bound(end)));
    };
    Host host;
    host.spawn([&] {
        for (int look = 0; look < 50; ++look) {
            host.sleep(10_ns * (random() % 500));
            check_until(Simulation::now());
        }
    });
    simulation().run();
    check_until(Time::never());
}

}  // namespace
}  // namespace twinbed
