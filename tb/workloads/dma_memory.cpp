#include "tb/workloads/dma_memory.h"

#include <fmt/core.h>

namespace twinbed {

void require_peer_route(pcie::Endpoint& device, gpu::Gpu& gpu) {
    if (&gpu.endpoint().root() == &device.root()) return;
    throw InputError(fmt::format("{} has no peer-to-peer route to {}, which is on another host; link both to one",
                                 device.path(), gpu.path()));
}

DmaBuffer allocate_for_dma(pcie::Endpoint& device, gpu::Gpu* gpu, std::int64_t size, const std::string& what) {
    if (!gpu) {
        host::Machine& machine = host::Machine::above(device);
        const std::uint64_t address = machine.allocate(size, host::Machine::Pages::pinned);
        return {&machine.memory(), address, address};
    }
    require_peer_route(device, *gpu);
    const gpu::Buffer buffer = gpu->allocate(size, what);
    return {&gpu->memory(), buffer.address, gpu->map(buffer, what)};
}

}  // namespace twinbed
