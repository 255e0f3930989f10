#include "tb/bridge/data/data_bridge.h"
#include "tb/bridge/data/transports.h"

namespace twinbed::bridge {
namespace {

/// Passes whole frames both ways. It has no address of its own, so real hosts answer ARP and ping.
class EthernetBridge final : public DataBridge {
public:
    explicit EthernetBridge(const sc_core::sc_module_name& name) : DataBridge(name, "ethernet", "0.0.0.0") {}

private:
    Param<std::string> interface { this, "interface", "twinbed0", "The name of this computer's interface" };
    Param<std::string> mode{this, "mode", "tap",
                            "tap makes a new interface for this computer's own programs; raw uses one that leads to a "
                            "real network",
                            one_of({"tap", "raw"})};

    std::unique_ptr<net::Transport> open(net::Reactor& reactor) override {
        return interface.blamed_for(
            [&] { return *mode == "tap" ? net::open_tap(reactor, *interface) : net::open_raw(reactor, *interface); });
    }

    Packet take_next(Time now) override {
        Packet frame = make_frame(now, std::ssize(arrivals.front().bytes));
        copy_bytes(arrivals.front().bytes, frame->data());
        arrivals.pop_front();
        return frame;
    }

    void accept(Time now, Packet frame) override {
        const std::span bytes = frame->bytes();
        pass_out(now, 0, bytes, std::move(frame));
    }
};

const Models::Add<EthernetBridge> ethernet_bridge_model{
    "bridge.ethernet", "Puts a simulated port on a real network, through a TAP device or a raw socket"};

}  // namespace
}  // namespace twinbed::bridge
