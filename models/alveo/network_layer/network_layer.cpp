#include "models/alveo/network_layer/blocks.h"

namespace twinbed::alveo {
namespace {

class NetworkLayer final : public Kernel {
public:
    explicit NetworkLayer(const sc_core::sc_module_name& name) : Kernel(name) {
        receiver.icmp.connect_inside(icmp_server.in);
        receiver.arp.connect_inside(arp_server.in);
        icmp_server.out.connect_inside(transmitter.icmp);
        arp_server.out.connect_inside(transmitter.arp);
    }

private:
    NetworkTables tables{this, [this](Cycle now) { arp_server.start_scan(now); }};
    Transmitter transmitter{this, tables};
    Receiver receiver{this, tables};
    ArpServer arp_server{this, tables, transmitter};
    IcmpServer icmp_server{this, tables};
};

const Models::Add<NetworkLayer> network_layer_model{"vnx.networklayer", "UDP, ARP and ICMP, with a socket table",
                                                    "alveo"};

}  // namespace
}  // namespace twinbed::alveo
