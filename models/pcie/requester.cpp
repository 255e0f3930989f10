#include "models/pcie/requester.h"

#include <fmt/core.h>

namespace twinbed::pcie {
namespace {

const char* verb(Command command) { return command == Command::read ? "read" : "write"; }

const PeerLimits::Limit* closed_limit(Command command, const Route& route) {
    if (!route.peers) return nullptr;
    const PeerLimits::Limit& limit = command == Command::read ? route.peers->reads : route.peers->writes;
    return limit.capacity.is_closed() ? &limit : nullptr;
}

std::uint64_t inside(const Window& window, std::uint64_t address) { return window.offset + address - window.start; }

}  // namespace

Requester::Requester(Scope* scope, Node& node, Limits limits)
    : node_(node),
      limits_(limits),
      tags_(scope, "tags", "The reads that may be in flight"),
      fault_(scope, "dma-fault", "A transfer went to an address that is neither pinned memory nor mapped in a BAR"),
      no_route_(scope, "no-peer-route", "A transfer went to a device that this one cannot reach") {}

Requester::Destination Requester::look_up(const Request& request) {
    if (std::exchange(closings_, root().closings()) != closings_) recent_ = {};
    const Window* window = root().find(request.address, request.size);
    if (!window || window->node == &node_) return {};
    const Route& route = root().route(node_, *window->node);
    if (closed_limit(request.command, route)) return {};
    Recent& recent = recent_[next_recent_++ % recent_.size()];
    recent = {window->start, static_cast<std::uint64_t>(window->size), request.command, {window, &route}};
    return recent.destination;
}

void Requester::report_failure(Time now, const Request& request) {
    if (const Window* window = root().find(request.address, request.size); window && window->node != &node_) {
        return no_route_.raise(
            now, [&] { return explain_closed(request.command, root().route(node_, *window->node)) + "."; });
    }
    fault_.raise(now, [&] {
        return fmt::format(
            "A {} of {} bytes at {:#x} failed and moved no data, because they are not inside one buffer of pinned "
            "memory, or mapped in another device's BAR. Pin or map the buffer, and use its bus address.",
            verb(request.command), request.size, request.address);
    });
}

std::string Requester::explain_closed(Command command, const Route& route) const {
    return fmt::format("{} has no peer-to-peer route to {} {}, because {} is 0; raise that, or use host memory",
                       node_.path(), verb(command), route.completer->path(), closed_limit(command, route)->rate.path());
}

void Requester::require_route(Command command, std::uint64_t address) {
    const Route& route = root().route(node_, *root().find(address, 1)->node);
    if (const auto* limit = closed_limit(command, route)) limit->rate.refuse(explain_closed(command, route));
}

bool Requester::read(Time now, std::uint64_t address, std::span<std::uint8_t> data) {
    const Window* window = reach(now, {Command::read, address, std::ssize(data)});
    if (!window) {
        std::ranges::fill(data, 0xFF);
    } else if (window->memory) {
        window->memory->read(inside(*window, address), data);
    } else {
        window->registers->read(now, inside(*window, address), data);
    }
    return window != nullptr;
}

bool Requester::write(Time now, std::uint64_t address, std::span<const std::uint8_t> data) {
    const Window* window = reach(now, {Command::write, address, std::ssize(data)});
    if (!window) return false;
    if (window->memory) {
        window->memory->store(now, inside(*window, address), data);
    } else {
        window->registers->write(now, inside(*window, address), data);
    }
    return true;
}

void Requester::read(Time now, std::uint64_t address, SparseMemory& own, std::uint64_t own_address, std::int64_t size) {
    const Window* window = reach(now, {Command::read, address, size});
    if (!window) return;
    if (window->memory) return own.copy(own_address, *window->memory, inside(*window, address), size);
    std::vector<std::uint8_t> words(size);
    read(now, address, words);
    own.write(own_address, words);
}

void Requester::write(Time now, std::uint64_t address, const SparseMemory& own, std::uint64_t own_address,
                      std::int64_t size) {
    const Window* window = reach(now, {Command::write, address, size});
    if (!window) return;
    if (window->memory) return window->memory->copy(inside(*window, address), own, own_address, size);
    std::vector<std::uint8_t> words(size);
    own.read(own_address, words);
    write(now, address, words);
}

void Requester::watch(std::uint64_t address, std::int64_t size, std::function<void(Time)> written) const {
    const Window* window = root().find(address, size);
    if (window && window->memory) window->memory->watch(inside(*window, address), size, std::move(written));
}

Time Requester::carry_word(const std::vector<Link::Direction*>& way, std::int64_t bytes) const {
    Time time;
    for (Link::Direction* direction : way) {
        direction->count(1, bytes);
        time += direction->time_for(bytes + (direction->in_use() ? root().mps() + request_overhead : 0));
    }
    return time;
}

}  // namespace twinbed::pcie
