#include "models/pcie/tree.h"

#include <fmt/core.h>

#include "models/core/simulation.h"
#include "models/pcie/root_complex.h"

namespace twinbed::pcie {
namespace {

constexpr int deepest_tree = 16;
constexpr ByteRate beyond_any_link = 1'000'000_MBps;

const Models::Add<Link> link_model{"pcie.link", "A PCIe link, which 'links' makes between two PCIe ports"};

PeerLimits::Limit make_limit(Scope* scope, const std::string& name, const std::string& doc) {
    return {{scope, name, beyond_any_link, doc + "; 0 forbids them", between(0_MBps, beyond_any_link), Origin::assumed},
            {scope, name + "s", doc}};
}

}  // namespace

Connector::Connector(Scope* scope, std::string name, std::string doc, Node& node, Facing facing, Ability ability)
    : Port(scope, std::move(name), std::move(doc)), node(node), facing(facing), ability(ability) {}

PeerLimits::PeerLimits(Scope* scope, const std::string& name, const std::string& way)
    : reads(make_limit(scope, name + "_read", "Rate of all reads from one device to another " + way)),
      writes(make_limit(scope, name + "_write", "Rate of all writes from one device to another " + way)) {
    for (Limit* limit : {&reads, &writes}) {
        if (limit->rate->value > 0 && *limit->rate < 1_MBps) limit->rate.refuse("write 0, or at least 1 MB/s");
        limit->capacity.set_rate(limit->rate->value);
    }
}

std::vector<Link*> Node::links_to_root() const {
    std::vector<Link*> links;
    for (Link* link = uplink_; link; link = link->slot().node.uplink_) links.push_back(link);
    return links;
}

RootComplex& Node::find_root() {
    Node* top = this;
    for (int depth = 0; top->uplink_ && depth < deepest_tree; ++depth) top = &top->uplink_->slot().node;
    root_ = dynamic_cast<RootComplex*>(top);
    if (root_) return *root_;
    throw InputError(fmt::format("no host is within {} links above {}; lead each switch's upstream port towards one",
                                 deepest_tree, path_));
}

Link::Direction::Direction(Link* link, const std::string& name, const std::string& towards)
    : Capacity(link, name, "The link " + towards),
      tlps_(link, name + ".tlps", "TLPs " + towards),
      bytes_(link, name + ".bytes", "Their bytes, with framing and headers") {}

Link::Link(const sc_core::sc_module_name& name) : Model(name) {
    for (Parameter* live : {&generation_, &lanes_}) {
        live->make_live([this] {
            Sharing& sharing = slot_->node.root().sharing();
            sharing.book(Simulation::now());
            sharing.change(Simulation::now(), [this] { train(); });
        });
    }
}

bool Link::Plug::drive(Port& other) {
    const auto* connector = dynamic_cast<Connector*>(&other);
    if (connector) link_.plug_in(*connector);
    return connector != nullptr;
}

void Link::plug_in(const Connector& connector) {
    const Connector*& end = connector.facing == Connector::Facing::up ? device_ : slot_;
    if (end) {
        throw InputError(fmt::format("{} and {} both face the same way; join a slot to a device or an upstream port",
                                     end->path(), connector.path()));
    }
    end = &connector;
    if (device_ && slot_) device_->node.uplink_ = this;
}

void Link::wired() {
    if (slot_ && device_) train();
}

void Link::train() {
    const int generation = std::min({*generation_, slot_->ability.generation, device_->ability.generation});
    const int lanes = std::min({*lanes_, slot_->ability.lanes, device_->ability.lanes});
    const ByteRate rate = tlp_rate(generation, lanes, slot_->node.root().mps());
    up.set_rate(rate.value);
    down.set_rate(rate.value);
}

}  // namespace twinbed::pcie
