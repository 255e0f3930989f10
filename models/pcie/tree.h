#pragma once

#include "models/core/model.h"
#include "models/core/port.h"
#include "models/pcie/capacity.h"
#include "models/pcie/protocol.h"

// The shape of a PCIe tree: nodes, their connectors, and the links between them.

namespace twinbed::pcie {

class Link;
class Node;
class RootComplex;

/// Where a link plugs into a node.
class Connector final : public Port {
public:
    enum class Facing { up, down };

    struct Ability {
        int generation = newest_generation;
        int lanes = most_lanes;
    };

    Connector(Scope* scope, std::string name, std::string doc, Node& node, Facing facing, Ability ability);

    std::string_view kind() const override { return facing == Facing::up ? "PCIe upstream port" : "PCIe slot"; }
    bool may_stay_open() const override { return facing == Facing::down; }
    const char* cable() const override { return "pcie.link"; }
    Partner partner() const override { return facing == Facing::up ? Partner{"host", "port0"} : Partner{}; }

    Node& node;
    const Facing facing;
    const Ability ability;
};

/// What one way between two devices can carry, such as that through a root complex.
class PeerLimits {
public:
    /// `way` completes "from one device to another ...".
    PeerLimits(Scope* scope, const std::string& name, const std::string& way);

    struct Limit {
        Param<ByteRate> rate;
        Capacity capacity;
    };

    Limit reads;
    Limit writes;
};

/// A root complex, a switch or a device.
class Node : Pinned {
public:
    explicit Node(const Scope& scope) : path_(scope.path()) {}
    virtual ~Node() = default;

    const std::string& path() const { return path_; }

    std::vector<Link*> links_to_root() const;

    /// Throws InputError if links lead round in a circle.
    RootComplex& root() { return root_ ? *root_ : find_root(); }

    /// What it adds to each TLP that passes through. It is 0 for a device.
    virtual Time latency() const { return {}; }

    /// The limits on traffic that turns round here from one link to another, or null if it must go on upwards.
    virtual PeerLimits* turn_round() { return nullptr; }

    /// How it answers reads of its memory or registers.
    struct Completer {
        Time latency;
        std::int64_t largest_completion = request_boundary;
        Capacity* memory = nullptr;  ///< in bytes; writes use it too
    };
    Completer completer;

private:
    friend class Link;

    RootComplex& find_root();

    std::string path_;
    Link* uplink_ = nullptr;  // only the root has none
    RootComplex* root_ = nullptr;
};

/// A link, which trains to the best generation and width that both ends and its own settings allow.
/// Not modelled: the time that training takes, replays, power states, and credits other than as a shared rate.
class Link final : public Model {
public:
    /// One way, in bytes of TLPs.
    class Direction : public Capacity {
    public:
        Direction(Link* link, const std::string& name, const std::string& towards);

        void count(std::int64_t tlps, std::int64_t bytes) {
            tlps_ += tlps;
            bytes_ += bytes;
        }

    private:
        Counter tlps_;
        Counter bytes_;
    };

    explicit Link(const sc_core::sc_module_name& name);

    const Connector& slot() const { return *slot_; }

    Direction up{this, "up", "towards the root"};
    Direction down{this, "down", "away from the root"};

private:
    class Plug final : public Port {
    public:
        Plug(Link* link, const std::string& name) : Port(link, name, "One end of the link"), link_(*link) {}
        std::string_view kind() const override { return "PCIe link end"; }

    private:
        bool drive(Port& other) override;
        Link& link_;
    };

    void plug_in(const Connector& connector);
    void wired() override;
    void train();

    Param<int> generation_{this, "gen", newest_generation, "The highest generation", between(1, newest_generation)};
    Param<int> lanes_{this, "lanes", most_lanes, "The most lanes", power_of_two(between(1, most_lanes))};
    Plug a_{this, "a"};
    Plug b_{this, "b"};
    const Connector* slot_ = nullptr;
    const Connector* device_ = nullptr;
};

}  // namespace twinbed::pcie
