#pragma once

#include "models/pcie/channel.h"

namespace twinbed::pcie {

/// A device's PCIe interface: its connector, its settings, and its side of DMA.
class Endpoint final : public Node {
public:
    /// The defaults of its parameters.
    struct Kind {
        Connector::Ability ability;
        Bytes mrrs = 512_B;
        int tags = 256;
        Time tag_overhead{};
    };

    Endpoint(Scope* device, const Kind& kind);

    /// Gives registers a BAR, and returns its address. The platform must have been wired.
    std::uint64_t add_bar(std::int64_t size, Initiator& registers);

    Requester& requester() { return requester_; }

private:
    Param<int> generation_;
    Param<int> lanes_;
    Param<Bytes> mrrs_;
    Param<int> tags_;
    Connector connector_;
    Requester requester_;
};

}  // namespace twinbed::pcie
