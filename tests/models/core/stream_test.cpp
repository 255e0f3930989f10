#include "models/core/stream.h"

#include <deque>

#include "models/core/model.h"
#include "tb/workloads/host.h"
#include "tests/support/simulated.h"

namespace twinbed {
namespace {

const Clock& one_gigahertz() {
    static const Clock clock(1000_MHz);
    return clock;
}

/// Sends packets as fast as it may. Only every `pieces`th transfer has TLAST.
struct Producer : Model {
    Producer(const sc_core::sc_module_name& name, int count, Cycle beats, int pieces = 1)
        : Model(name), count(count), beats(beats), pieces(pieces) {
        timer.feeds(out);
        timer.set(0);
    }

    void send(Cycle now) {
        cycles.push_back(now);
        const bool last = cycles.size() % pieces == 0;
        out.send(now, last ? sent.make(timer.time(), beats * beat_bytes) : Packet::piece(beats * beat_bytes));
        if (std::ssize(cycles) < count) timer.set(now + beats);
    }

    int count;
    Cycle beats;
    int pieces;
    std::vector<Cycle> cycles;
    Timer timer{this, one_gigahertz(), calls<&Producer::send>};
    Source sent{this, "sent", ""};
    StreamOut out{this, "out", "", one_gigahertz()};
};

struct Consumer : Model {
    Consumer(const sc_core::sc_module_name& name, int ports, Fifo::Capacity fifo, Cycle work)
        : Model(name), work(work) {
        for (int port = 0; port < ports; ++port)
            inputs.emplace_back(stage, std::string(1, static_cast<char>('a' + port)), "", fifo);
    }

    void read(Cycle now, StreamIn& in) {
        cycles.push_back(now);
        order += in.name();
        received.deliver(in.take(now, work));
    }

    Cycle work;
    std::vector<Cycle> cycles;
    std::string order;
    Stage stage{this, "stage", "", one_gigahertz(), calls<&Consumer::read>};
    std::deque<StreamIn> inputs;
    Sink received{this, "received", ""};
};

using Stream = Simulated;
INSTANTIATE_TEST_SUITE_P(, Stream, testing::Bool(), mode_name);

TEST_P(Stream, ASlowReaderPacesItsWriterOnceTheFifoIsFull) {
    Producer producer("producer", 7, 2);
    Consumer consumer("consumer", 1, {6}, 100);
    producer.out.connect(consumer.inputs[0]);
    simulation().run();
    EXPECT_EQ(consumer.cycles, (std::vector<Cycle>{0, 100, 200, 300, 400, 500, 600}));
    EXPECT_EQ(producer.cycles, (std::vector<Cycle>{0, 2, 4, 6, 101, 201, 301}));
}

TEST_P(Stream, APausedInputHoldsItsDepthAndLosesNothing) {
    Producer by_beats("by_beats", 100, 4);
    Producer by_packets("by_packets", 100, 1);
    Consumer consumer("consumer", 2, {40, 32}, 1);
    by_beats.out.connect(consumer.inputs[0]);
    by_packets.out.connect(consumer.inputs[1]);
    for (StreamIn& input : consumer.inputs) input.pause("is paused");
    Host host;
    host.spawn([&] {
        host.sleep(1_ms);
        EXPECT_EQ(*by_beats.sent, 10);
        EXPECT_EQ(*by_packets.sent, 32);
        EXPECT_EQ(by_beats.out.blocker(), &consumer.inputs.front());
        for (StreamIn& input : consumer.inputs) input.resume(one_gigahertz().next_cycle(Simulation::now()));
    });
    simulation().run();
    EXPECT_EQ(*consumer.received, 200);
    EXPECT_EQ(Packet::in_flight(), 0);
}

TEST_P(Stream, StoreAndForwardWaitsForTheLastBeat) {
    Producer producer("producer", 2, 10);
    Consumer consumer("consumer", 1, {100}, 1);
    consumer.inputs[0].store_and_forward();
    producer.out.connect(consumer.inputs[0]);
    simulation().run();
    EXPECT_EQ(consumer.cycles, (std::vector<Cycle>{10, 20}));
}

TEST_P(Stream, InputsTakeTurnsByWholePackets) {
    Producer a("a", 3, 1);
    Producer b("b", 6, 1, 3);
    Producer c("c", 2, 1);
    Consumer consumer("consumer", 3, {1}, 1);
    a.out.connect(consumer.inputs[0]);
    b.out.connect(consumer.inputs[1]);
    c.out.connect(consumer.inputs[2]);
    simulation().run();
    EXPECT_EQ(consumer.order, "abbbcabbbca");
}

struct Forgetful : Model {
    using Model::Model;
    void read(Cycle /*now*/, StreamIn& /*in*/) { ++calls_so_far; }

    int calls_so_far = 0;
    Stage stage{this, "stage", "", one_gigahertz(), calls<&Forgetful::read>};
    StreamIn in{stage, "in", ""};
};

TEST_P(Stream, AHandlerThatDoesNothingIsAnErrorAndNoHang) {
    Producer producer("producer", 1, 1);
    Forgetful forgetful("forgetful");
    producer.out.connect(forgetful.in);
    EXPECT_ANY_THROW(simulation().run());
    EXPECT_EQ(forgetful.calls_so_far, 1);
}

}  // namespace
}  // namespace twinbed
