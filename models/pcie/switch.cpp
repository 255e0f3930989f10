#include <deque>

#include <fmt/core.h>

#include "models/pcie/tree.h"

namespace twinbed::pcie {
namespace {

/// A switch that cuts through and never blocks inside. Not modelled: its buffers, multicast, non-transparent ports.
class Switch final : public Model, Node {
public:
    explicit Switch(const sc_core::sc_module_name& name) : Model(name), Node(static_cast<Scope&>(*this)) {
        for (int number = 0; number < *port_count; ++number)
            slots.emplace_back(this, fmt::format("port{}", number), "A slot", node(), Connector::Facing::down, ability);
    }

private:
    Param<int> port_count{this, "ports", 4, "Number of slots, named port0 and up", between(1, 64)};
    Param<int> generation{this, "gen", newest_generation, "The highest generation", between(1, newest_generation)};
    Param<Time> crossing{this, "latency", 105_ns, "From port to port", between(0_ns, 1_ms), Origin::datasheet};
    Param<bool> redirects{this, "acs", false, "Whether ACS sends traffic between its slots through the root complex"};
    PeerLimits peers{this, "peer", "inside this switch"};

    Connector::Ability ability{*generation};
    Connector upstream{this, "upstream", "Towards the host", node(), Connector::Facing::up, ability};
    std::deque<Connector> slots;

    Node& node() { return *this; }
    Time latency() const override { return *crossing; }
    PeerLimits* turn_round() override { return *redirects ? nullptr : &peers; }
};

const Models::Add<Switch> switch_model{"pcie.switch", "A PCIe switch"};

}  // namespace
}  // namespace twinbed::pcie
