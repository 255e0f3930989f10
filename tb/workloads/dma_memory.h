#pragma once

#include "models/gpu/gpu.h"
#include "models/host/machine.h"

namespace twinbed {

/// Memory that both software and a device reach, each at its own address.
struct DmaBuffer {
    Memory* memory = nullptr;
    std::uint64_t address = 0;
    std::uint64_t bus_address = 0;
};

/// Throws InputError if the two are on different hosts.
void require_peer_route(pcie::Endpoint& device, gpu::Gpu& gpu);

/// Takes it from a GPU and maps it in BAR1, or with no GPU pins it on the device's host. `what` names it in the
/// InputError that this throws if it does not fit.
DmaBuffer allocate_for_dma(pcie::Endpoint& device, gpu::Gpu* gpu, std::int64_t size, const std::string& what);

}  // namespace twinbed
