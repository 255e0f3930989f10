#include "models/alveo/network_layer/blocks.h"

namespace twinbed::alveo {
namespace {

class NetworkLayer final : public Kernel {
public:
    explicit NetworkLayer(const sc_core::sc_module_name& name) : Kernel(name) {
        udp_sender.out.connect_inside(frame_sender.udp);
        icmp_server.out.connect_inside(frame_sender.icmp);
        arp_server.out.connect_inside(frame_sender.arp);
        classifier.udp.connect_inside(udp_receiver.in);
        classifier.icmp.connect_inside(icmp_server.in);
        classifier.arp.connect_inside(arp_server.in);
    }

private:
    NetworkTables tables{this, [this](Cycle now) { arp_server.start_scan(now); }};
    UdpSender udp_sender{this, tables};
    FrameSender frame_sender{this, tables};
    Classifier classifier{this, tables};
    UdpReceiver udp_receiver{this, tables};
    ArpServer arp_server{this, tables, frame_sender};
    IcmpServer icmp_server{this, tables};
};

const Models::Add<NetworkLayer> network_layer_model{"vnx.networklayer", "UDP, ARP and ICMP, with a socket table",
                                                    "alveo"};

}  // namespace
}  // namespace twinbed::alveo
