// A kernel of your own, for an Alveo card.

#include "models/alveo/kernel.h"

namespace twinbed::alveo {
namespace {

/// Returns each payload on the socket that it came from, in upper case.
class Uppercase final : public Kernel {
public:
    explicit Uppercase(const sc_core::sc_module_name& name) : Kernel(name) {
        stage.feeds(out);
        registers.add(0x10, "changed", "Letters changed", Register::shows([this](Time) { return *changed; }, 64));
    }

private:
    Param<Cycles> latency{this, "latency", 4_cycles, "Pipeline depth", between(1_cycles, 1000_cycles), Origin::assumed};
    KernelRegisters registers{this, 0x1000};
    Counter changed{this, "letters", "Letters changed"};

    Stage stage{this, "pipeline", "Converts a beat per cycle", clock, calls<&Uppercase::convert>};
    StreamIn in{stage, "in", "Payloads received"};
    StreamOut out{this, "out", "Payloads to send", clock, {2 * *latency}};

    void convert(Cycle now, StreamIn& /*in*/) {
        Packet packet = in.take(now, in.front().beats());
        for (std::uint8_t& byte : packet->bytes()) {
            if (byte < 'a' || byte > 'z') continue;
            byte -= 'a' - 'A';
            ++changed;
        }
        out.send(now + *latency, std::move(packet));
    }
};

const Models::Add<Uppercase> uppercase_model{"uppercase", "Returns payloads in upper case", "alveo"};

}  // namespace
}  // namespace twinbed::alveo
