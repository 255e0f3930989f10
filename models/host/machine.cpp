#include "models/host/machine.h"

#include <fmt/core.h>

namespace twinbed::host {
namespace {

const Models::Add<Machine> machine_model{"host", "A computer: cores, memory, and PCIe slots on its root complex"};

}  // namespace

Machine::Machine(const sc_core::sc_module_name& name) : Model(name) {
    root_.completer = {*memory_latency_, *completion_, &channels_};
    for (int number = 0; number < *core_count_; ++number) cores_.emplace_back(this, number);
}

std::uint64_t Machine::allocate(std::int64_t size, Pages pages) {
    const std::optional<std::uint64_t> address = allocator_.allocate(size);
    if (!address) {
        size_.refuse(fmt::format("{} has no room for {} more, with {} taken; use less, or raise {}", path(),
                                 format_size(size), format_size(allocator_.taken()), size_.path()));
    }
    if (pages == Pages::pinned) root_.open({*address, size, &root_, &memory_, *address});
    return *address;
}

void Machine::free(std::uint64_t address) {
    root_.close(address);
    memory_.clear(address, allocator_.free(address));
}

Machine::Turn Machine::run(Time ready, Time work) {
    // Of the idle cores the first is taken, so that one busy thread shows as one busy core.
    const auto first =
        std::ranges::min_element(cores_, {}, [&](const Core& one) { return std::max(one.free_at, ready); });
    return run_on(static_cast<int>(first - cores_.begin()), ready, work);
}

Machine::Turn Machine::run_on(int number, Time ready, Time work) {
    Core& core = cores_[number];
    const Time start = std::max(core.free_at, ready);
    core.free_at = start + work;
    core.load.use(start, core.free_at, true);
    return {start, core.free_at, &core.load};
}

}  // namespace twinbed::host
