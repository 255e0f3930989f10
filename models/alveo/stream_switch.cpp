#include <deque>

#include <fmt/core.h>

#include "models/alveo/kernel.h"

namespace twinbed::alveo {
namespace {

/// Lets several kernels share one network layer.
class StreamSwitch final : public Kernel {
public:
    using Kernel::Kernel;

private:
    /// Merges whole packets in round robin, and leaves TDEST alone.
    class Merge : public Block {
    public:
        explicit Merge(StreamSwitch* owner) : Block(owner), owner_(*owner) {
            for (int port = 0; port < *owner->ports; ++port) {
                inputs_.emplace_back(stage_, fmt::format("in{}", port), "Packets from a kernel");
            }
            stage_.feeds(out_);
        }

    private:
        void forward(Cycle now, StreamIn& in) { out_.send(now + *owner_.latency, in.take(now, in.front().beats())); }

        StreamSwitch& owner_;
        Stage stage_{this, "merge", "The merged stream", owner_.clock, calls<&Merge::forward>};
        std::deque<StreamIn> inputs_;
        StreamOut out_{this, "to_network", "Packets of all kernels", owner_.clock, {2 * *owner_.latency}};
        Steady steady_{this};
    };

    /// Routes by TDEST. One output that is not ready holds up all.
    class Split : public Block {
    public:
        explicit Split(StreamSwitch* owner) : Block(owner), owner_(*owner) {
            for (int port = 0; port < *owner->ports; ++port) {
                outputs_.push_back(std::make_unique<StreamOut>(this, fmt::format("out{}", port),
                                                               "Packets with this TDEST", owner->clock,
                                                               Fifo::Capacity{2 * *owner->latency}));
            }
        }

    private:
        void route(Cycle now, StreamIn& in) {
            const std::size_t port = in.front().dest;
            if (port >= outputs_.size()) [[unlikely]]
                return discard(in.take(now, in.front().beats()));
            StreamOut& out = *outputs_[port];
            if (!stage_.must_wait_for(out, now)) out.send(now + *owner_.latency, in.take(now, in.front().beats()));
        }

        void discard(Packet packet) {
            const int socket = packet->dest;
            unrouted_(stage_.time(), std::move(packet), [&] {
                return fmt::format(
                    "Packets matched socket {0}, but the receiving socket's index picks the kernel, and the switch "
                    "has only ports 0 to {1}. Move the socket to an index from 0 to {1}.",
                    socket, outputs_.size() - 1);
            });
        }

        StreamSwitch& owner_;
        Stage stage_{this, "split", "The stream before it is split", owner_.clock, calls<&Split::route>};
        StreamIn in_{stage_, "from_network", "Packets for all kernels"};
        std::vector<std::unique_ptr<StreamOut>> outputs_;
        Drop unrouted_{this, "socket-index-too-high", "Packets whose TDEST has no port"};
        Steady steady_{this};
    };

    Param<int> ports{this, "ports", 4, "Number of kernels", between(1, 64), Origin::source};
    Param<Cycles> latency{
        this, "latency", 2_cycles, "Delay in each direction", between(0_cycles, 1000_cycles), Origin::assumed};
    Merge merge{this};
    Split split{this};
};

const Models::Add<StreamSwitch> switch_model{"vnx.switch", "Merges kernels' streams, and splits by TDEST", "alveo"};

}  // namespace
}  // namespace twinbed::alveo
