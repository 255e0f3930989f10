#include <algorithm>

#include <fmt/core.h>

#include "tb/workloads/tally.h"
#include "tb/workloads/vnx/connection.h"

namespace twinbed::vnx {
namespace {

using alveo::GeneratorMode;

/// One generator sends time-stamped packets, the other card reflects them, and a collector stores each round trip.
class RoundTrip final : public Connection {
public:
    explicit RoundTrip(const Context& context) : Connection(context, {.near = 2, .far = 0}) {}

private:
    static constexpr std::int64_t sample_size = 4;

    Param<int> packets{this, "packets", 1 << 20, "Packets to send", between(1, 1 << 28)};
    Param<Cycles> gap{this, "gap", 50_cycles, "Idle cycles after each packet; the card uses only 16 bits",
                      between(0_cycles, 0xFFFF'FFFF_cycles)};

    Metric mean = metric("rtt.mean", Unit::time, "Mean round-trip time, by the true clock");
    Metric cycles_mean = metric("rtt.cycles.mean", Unit::cycles, "Mean of the samples");
    Metric cycles_std = metric("rtt.cycles.std", Unit::cycles, "Their standard deviation");
    Metric cycles_min = metric("rtt.cycles.min", Unit::cycles, "The least");
    Metric cycles_max = metric("rtt.cycles.max", Unit::cycles, "The greatest");
    Metric cycles_mode = metric("rtt.cycles.mode", Unit::cycles, "The most frequent");
    Metric sent = metric("packets.sent", Unit::count, "Packets that left the generator");
    Metric received = metric("packets.received", Unit::count, "Replies that reached it");
    Samples samples{this, named("rtt"), "Round-trip times, in the order of the collector's buffer"};

    NamedBuffer buffer;

    Generator sender() const { return near.generator(*near.socket); }
    Generator reflector() const { return far.generator(*far.socket); }
    KernelDriver collector() const {
        return {*near.card, fmt::format("collector_{}_{}", *near.interface_number, *near.socket % generator_count),
                "vnx-benchmark"};
    }

    void prepare() override {
        Connection::prepare();
        sender();
        reflector();
        collector();
        // Each flush can add a sample, and the collector checks no bounds.
        const std::int64_t size = (*packets + *packets / 512 + 16) * sample_size;
        buffer = {near.card, size, near.card->allocate(size, 0)};
    }

    void run() override {
        Connection::run();
        reflector().configure({.mode = GeneratorMode::loopback, .socket = *far.socket});
        reflector().start();
        collector().write("out", buffer.address);
        collector().start();
        sender().configure({.mode = GeneratorMode::latency, .socket = *near.socket, .packets = *packets, .gap = *gap});
        sender().start();

        sender().wait_until_idle(sender().progress_of("out_traffic_packets", *packets));
        const bool collected = collector().wait_until_idle();
        sent.set(sender().read("out_traffic_packets"));
        received.set(sender().read("in_traffic_packets"));
        read_samples(collected ? collector().read("record_count") : sender().read("summary_packets"));
        summarise();
    }

    /// Like the notebook, this takes no more samples than there were packets.
    void read_samples(std::uint64_t records) {
        std::vector<std::uint32_t>& cycles = samples.cycles;
        cycles.resize(std::min<std::uint64_t>(records, *packets));
        near.card->read_buffer(buffer.address,
                               {reinterpret_cast<std::uint8_t*>(cycles.data()), cycles.size() * sample_size});
        // In a run that was cut short, the last batch has not been written.
        while (!cycles.empty() && cycles.back() == 0) cycles.pop_back();
        samples.clock = near.card->metadata().clock;
    }

    void summarise() {
        if (samples.cycles.empty()) return;
        const Tally tally(samples.cycles);
        mean.set(tally.mean() / samples.clock.value);
        cycles_mean.set(tally.mean());
        cycles_std.set(tally.deviation());
        cycles_min.set(tally.counts.begin()->first);
        cycles_max.set(tally.counts.rbegin()->first);
        cycles_mode.set(tally.mode());
    }
};

const Workloads::Add<RoundTrip> rtt_workload{"vnx.rtt", "Measures the round-trip time between two VNx cards"};

}  // namespace
}  // namespace twinbed::vnx
