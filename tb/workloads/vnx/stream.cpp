#include <fmt/core.h>

#include "models/ethernet/station.h"
#include "models/ethernet/udp.h"
#include "tb/workloads/vnx/connection.h"

namespace twinbed::vnx {
namespace {

class Stream final : public Workload {
public:
    using Workload::Workload;

private:
    Param<std::string> card_name{this, "card", "w1", "The card"};
    Param<int> interface { this, "interface", 1, "Its interface", between(0, 1) };
    Param<int> socket{this, "socket", 13, "The socket's index; that modulo 4 is the generator's", between(0, 62)};
    Param<std::string> to{this, "to", "nic", "The NIC or tester that it sends to, which must be in the card's subnet"};
    Param<int> port{this, "port", 9, "The UDP port there", between(0, 65'535)};
    Param<Bytes> payload{this, "payload", 1408_B, "UDP payload, rounded up to whole beats", between(64_B, 8_KiB)};
    Param<BitRate> rate{this, "rate", 10_Gbps, "The load on the wire", between(BitRate{1e8}, 1600_Gbps)};

    Device* card = nullptr;
    ethernet::IpAddress destination = 0;
    std::optional<Interface> stack;
    std::optional<Generator> generator;
    Generator::Job job{alveo::GeneratorMode::producer, *socket, 0, beats_of(*payload)};

    void prepare() override {
        card = card_name.blamed_for([&] { return &lab->device(*card_name); });
        destination = lab->model<ethernet::Station>(to, "NIC or tester").ip();
        if (const int sockets = stack.emplace(*card, *interface).socket_count(); *socket >= sockets)
            socket.refuse(fmt::format("{} has sockets 0 to {}; choose one of them", *card_name, sockets - 1));
        generator.emplace(*card, *interface, *socket % 4);
        const std::int64_t bits =
            8 * ethernet::frame::slot_on_wire(job.beats * beat_bytes + ethernet::udp_frame_overhead);
        const double cycles = static_cast<double>(bits) / rate->value * card->metadata().nominal_clock.value;
        job.gap = std::max<std::int64_t>(std::llround(cycles) - job.beats, 0);
        if (job.gap > 0xFFFF) rate.refuse("a generator's gap has 16 bits; raise the rate, or shorten the payload");
    }

    void run() override {
        constexpr int first_source_port = 40'200;
        stack->connect_to(usual_ip(lab->number_of(*card)), *socket, destination, *port, first_source_port + *socket);
        generator->configure(job);
        generator->start();
    }

    void wind_down() override { generator->write("reset_fsm", 1); }
};

const Workloads::Add<Stream> stream_workload{
    "vnx.stream", "Has a VNx generator send to a NIC at a rate, until the last step has ended"};

}  // namespace
}  // namespace twinbed::vnx
