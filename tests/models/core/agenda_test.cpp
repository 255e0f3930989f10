// The rules in docs/architecture.md, under which running ahead gives the same results as not doing so.

#include "models/core/frame_port.h"
#include "models/core/model.h"
#include "models/core/stream.h"
#include "tb/workloads/host.h"
#include "tests/support/simulated.h"

namespace twinbed {
namespace {

/// Sends a frame every `period` from time 0, each for `delay` later.
struct Sender : Model {
    Sender(const sc_core::sc_module_name& name, int count, Time period, Time delay = {})
        : Model(name), count(count), period(period), delay(delay) {
        timer.set(0);
    }

    void send(Cycle now) {
        out.send(Time{now} + delay, sent.make(Time{now}, 64));
        if (*sent < count) timer.set(now + period.ps);
    }

    int count;
    Time period;
    Time delay;
    Timer timer{this, picosecond_clock, calls<&Sender::send>};
    Source sent{this, "sent", ""};
    FrameOut out{this, "out", ""};
};

/// Has one input, and so is private.
struct Relay : Model {
    using Model::Model;

    void accept(Time now, Packet frame) {
        times.push_back(now);
        if (on_frame) on_frame(now);
        if (out.is_connected()) out.send(now, std::move(frame));
    }

    std::vector<Time> times;
    std::function<void(Time)> on_frame;
    FrameIn in{this, "in", "", calls<&Relay::accept>};
    FrameOut out{this, "out", ""};
};

struct Merge : Model {
    using Model::Model;

    void from_a(Time /*now*/, Packet /*frame*/) { order += 'a'; }
    void from_b(Time /*now*/, Packet /*frame*/) { order += 'b'; }

    std::string order;
    FrameIn a{this, "a", "", calls<&Merge::from_a>};
    FrameIn b{this, "b", "", calls<&Merge::from_b>};
};

using AgendaRule = Simulated;
INSTANTIATE_TEST_SUITE_P(, AgendaRule, testing::Bool(), mode_name);

TEST_P(AgendaRule, OnlyTheDefaultModeRunsAheadOfTheKernel) {
    Sender sender("sender", 2, 1_us);
    Relay relay("relay");
    sender.out.connect(relay.in);
    Time lead;
    relay.on_frame = [&](Time now) { lead = now - Simulation::now(); };
    simulation().run();
    EXPECT_EQ(lead, GetParam() ? Time{} : 1_us);
}

TEST_P(AgendaRule, EqualTimesGoByRankAndNotByArrival) {
    Merge merge("merge");
    Sender early("early", 1, {}, 100_ns);
    Sender late("late", 2, 100_ns);
    early.out.connect(merge.b);
    late.out.connect(merge.a);
    simulation().run();
    EXPECT_EQ(merge.order, "aab");
}

TEST_P(AgendaRule, PrivatePortsRankBeforeTheOthers) {
    Merge merge("merge");
    Relay relay("relay");
    Sender direct("direct", 1, {}, 1_ms);
    Sender relayed("relayed", 1, {}, 1_ms);
    direct.out.connect(merge.b);
    relayed.out.connect(relay.in);
    relay.out.connect(merge.a);
    simulation().run();
    EXPECT_EQ(merge.order, "ab");
}

TEST_P(AgendaRule, AMergeIsNeverRunInline) {
    Sender slow("slow", 3, 20_ns);
    Sender fast("fast", 4, 10_ns, 5_ns);
    Merge merge("merge");
    slow.out.connect(merge.a);
    fast.out.connect(merge.b);
    simulation().run();
    EXPECT_EQ(merge.order, "abbabba");
}

TEST_P(AgendaRule, BlocksThatShareStateRunInTimeOrder) {
    Sender first("first", 3, 20_ns);
    Sender second("second", 3, 20_ns, 10_ns);
    Relay a("a");
    Relay b("b");
    std::string order;
    for (auto [sender, relay] : {std::pair(&first, &a), std::pair(&second, &b)}) {
        sender->out.connect(relay->in);
        relay->shares_state();
        relay->on_frame = [&order, name = relay->path()](Time) { order += name; };
    }
    simulation().run();
    EXPECT_EQ(order, "ababab");
}

/// Sends each frame back to itself, a few times.
struct Echo : Model {
    using Model::Model;

    void accept(Time now, Packet frame) {
        events += '(';
        if (events.size() < 5) out.send(now + 1_ns, std::move(frame));
        events += ')';
    }

    void start_of_simulation() override { out.send({}, sent.make({}, 64)); }

    std::string events;
    Source sent{this, "sent", ""};
    FrameIn in{this, "in", "", calls<&Echo::accept>};
    FrameOut out{this, "out", ""};
};

TEST_P(AgendaRule, AHandlerIsNeverEnteredWhileItRuns) {
    Echo echo("echo");
    echo.out.connect(echo.in);
    simulation().run();
    EXPECT_EQ(echo.events, "()()()");
}

TEST_P(AgendaRule, AHostSeesAllBeforeItsTimeAndNothingAtOrAfterIt) {
    Sender sender("sender", 1000, 10_ns);
    Relay relay("relay");
    sender.out.connect(relay.in);
    Host host;
    std::vector<std::size_t> seen;
    const auto look_after = [&](Time time) {
        host.sleep(time);
        seen.push_back(relay.times.size());
    };
    host.spawn([&] { look_after(95_ns); });
    host.spawn([&] { look_after(200_ns); });
    host.spawn([&] { look_after(200_ns + 1_ps); });
    simulation().run();
    EXPECT_EQ(seen, (std::vector<std::size_t>{10, 20, 21}));
}

TEST_P(AgendaRule, NothingHasRunPastAHostThatIsWoken) {
    Sender stream("stream", 1000, 10_ns);
    Relay counter("counter");
    Sender trigger("trigger", 1, {}, 305_ns);
    Relay device("device");
    stream.out.connect(counter.in);
    trigger.out.connect(device.in);
    Wake interrupt(100_ns);
    device.on_frame = [&](Time now) { interrupt.raise(now); };
    Host host;
    std::size_t seen = 0;
    Time woken;
    host.spawn([&] {
        host.await(interrupt);
        woken = Simulation::now();
        seen = counter.times.size();
    });
    simulation().run();
    EXPECT_EQ(woken, 405_ns);
    EXPECT_EQ(seen, 41U);
}

TEST_P(AgendaRule, HostsOfOneInstantGoInTheOrderOfTheirStart) {
    Host host;
    std::string order;
    for (const char name : std::string("abcdef")) {
        host.spawn([&, name] {
            host.sleep(1_ns * ('g' - name));
            host.sleep(1_us - Simulation::now());
            order += name;
        });
    }
    simulation().run();
    EXPECT_EQ(order, "abcdef");
}

TEST_P(AgendaRule, ARunWithALimitStopsThereAndCanGoOn) {
    Sender sender("sender", 100, 10_ns);
    Relay relay("relay");
    sender.out.connect(relay.in);
    EXPECT_EQ(simulation().run(505_ns), Simulation::End::time_limit);
    EXPECT_EQ(Simulation::now(), 505_ns);
    EXPECT_EQ(relay.times.size(), 51U);
    EXPECT_EQ(simulation().run(), Simulation::End::starved);
    EXPECT_EQ(relay.times.size(), 100U);
}

TEST_P(AgendaRule, AnEmptyAgendaBringsTheKernelUpToItsLastAction) {
    Sender sender("sender", 5, 10_ns, 3_ns);
    Relay relay("relay");
    sender.out.connect(relay.in);
    EXPECT_EQ(simulation().run(), Simulation::End::starved);
    EXPECT_EQ(Simulation::now(), 43_ns);
}

}  // namespace
}  // namespace twinbed
