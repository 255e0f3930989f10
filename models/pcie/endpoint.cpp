#include "models/pcie/endpoint.h"

namespace twinbed::pcie {

Endpoint::Endpoint(Scope* device, const Kind& kind)
    : Node(*device),
      generation_(device, "pcie_gen", kind.ability.generation, "The highest PCIe generation",
                  between(1, newest_generation), Origin::datasheet),
      lanes_(device, "pcie_lanes", kind.ability.lanes, "The most PCIe lanes", power_of_two(between(1, most_lanes)),
             Origin::datasheet),
      mrrs_(device, "mrrs", kind.mrrs, "MRRS: the largest read request", power_of_two(between(128_B, 4_KiB)),
            Origin::assumed),
      tags_(device, "tags", kind.tags, "Read requests that may be in flight", between(1, 768), Origin::assumed),
      connector_(device, "pcie", "Left open, it gets a host of its own", *this, Connector::Facing::up,
                 {*generation_, *lanes_}),
      requester_(device, *this, {request_boundary, *mrrs_, *tags_, kind.tag_overhead}) {}

std::uint64_t Endpoint::add_bar(std::int64_t size, Initiator& registers) {
    const std::uint64_t start = root().assign_bar(size);
    root().open({.start = start, .size = size, .node = this, .registers = &registers});
    return start;
}

}  // namespace twinbed::pcie
