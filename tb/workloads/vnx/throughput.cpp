#include <fmt/core.h>

#include "tb/workloads/vnx/connection.h"

namespace twinbed::vnx {
namespace {

using alveo::GeneratorMode;

/// Generators of one card produce, and those of the other consume.
class Throughput final : public Connection {
public:
    explicit Throughput(const Context& context) : Connection(context, {.near = 7, .far = 1}) {}

private:
    Param<std::int64_t> packets{this, "packets", 1'000'000, "Packets that each generator sends",
                                between<std::int64_t>(1, (std::int64_t{1} << 40) - 1)};
    Param<Bytes> payload{this, "payload", 1408_B, "UDP payload, a multiple of 64 bytes",
                         between(64_B, Bytes{0xFFFF * beat_bytes})};
    Param<Cycles> gap{this, "gap", 0_cycles, "Idle cycles after each packet; the card uses only 16 bits",
                      between(0_cycles, 0xFFFF'FFFF_cycles)};
    Param<int> generators{this, "generators", 1, "Generators that share the link, on successive sockets",
                          between(1, generator_count)};

    Metric rate = metric("throughput.payload", Unit::bit_rate, "Payload at the receiver, by simulated time");
    Metric reported =
        metric("throughput.reported", Unit::bit_rate, "The same as the driver prints it, by the nominal clock");
    Metric sent = metric("packets.sent", Unit::count, "Packets that left the producers");
    Metric received = metric("packets.received", Unit::count, "Packets that reached the consumers");

    std::vector<Sockets> flows;
    std::vector<Generator> producers;
    std::vector<Generator> consumers;

    void prepare() override {
        Connection::prepare();
        if (const std::int64_t excess = *payload % beat_bytes; excess != 0) {
            payload.refuse(fmt::format("a generator sends whole beats of 64 bytes; set payload to {} or {}",
                                       *payload - excess, *payload - excess + beat_bytes));
        }
        for (int flow = 0; flow < *generators; ++flow) {
            flows.push_back({*near.socket + flow, flow == 0 ? *far.socket : (*far.socket + flow) % generator_count});
            if (flows.back().near >= near.interface().socket_count() ||
                flows.back().far >= far.interface().socket_count()) {
                generators.refuse(
                    "each generator needs a socket at both ends; use fewer, a lower near_socket, or more sockets");
            }
            producers.push_back(near.generator(flows.back().near));
            consumers.push_back(far.generator(flows.back().far));
        }
    }

    void run() override {
        connect(flows);
        if (*generators > 1) far.interface().clear_probes();
        for (std::size_t flow = 0; flow < flows.size(); ++flow) {
            consumers[flow].configure({.mode = GeneratorMode::consumer});
            producers[flow].configure(
                {GeneratorMode::producer, flows[flow].near, *packets, *payload / beat_bytes, *gap});
        }
        for (const Generator& consumer : consumers) consumer.start();
        for (const Generator& producer : producers) producer.start();
        for (const Generator& producer : producers)
            producer.wait_until_idle(producer.progress_of("out_traffic_packets", *packets));
        for (const Generator& consumer : consumers) consumer.wait_until_idle();
        measure();
    }

    static std::uint64_t sum(const std::vector<Generator>& group, const char* counter) {
        std::uint64_t total = 0;
        for (const Generator& generator : group) total += generator.read(counter);
        return total;
    }

    void measure() {
        sent.set(sum(producers, "out_traffic_packets"));
        received.set(sum(consumers, "in_traffic_packets"));
        // Only the network layer's probe spans all the flows.
        const std::uint64_t cycles = *generators == 1
                                         ? consumers[0].read("in_traffic_cycles")
                                         : far.interface().network().read(far.interface().received_probe() + "_cycles");
        const double bits = 8 * static_cast<double>(sum(consumers, "in_traffic_bytes"));
        const double bits_per_cycle = cycles == 0 ? 0 : bits / static_cast<double>(cycles);
        rate.set(bits_per_cycle * far.card->metadata().clock.value);
        reported.set(bits_per_cycle * far.card->metadata().nominal_clock.value);
    }
};

const Workloads::Add<Throughput> throughput_workload{"vnx.throughput",
                                                     "Measures the throughput from one VNx card to another"};

}  // namespace
}  // namespace twinbed::vnx
