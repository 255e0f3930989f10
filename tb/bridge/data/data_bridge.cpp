#include "tb/bridge/data/data_bridge.h"

#include <fmt/core.h>

#include "models/core/simulation.h"

namespace twinbed::bridge {

DataBridge::DataBridge(const sc_core::sc_module_name& name, const char* kind, const char* ip)
    : Station(name, {ip, 9000_B, 0_ns}), kind_(kind) {}

void DataBridge::handle(net::Input input) {
    constexpr std::size_t most_waiting = 1 << 16;
    const Time now = Simulation::now();
    const std::int64_t size = std::ssize(input.bytes) + overhead();
    if (input.kind == net::Input::Kind::failed) {
        failed_.raise(now, [&] {
            return fmt::format("This computer {}. See that the interface is up, and the peer can be reached.",
                               net::text_of(input.bytes));
        });
    } else if (input.kind != net::Input::Kind::data || arrivals.size() == most_waiting) {
        lost_ += input.kind == net::Input::Kind::lost ? static_cast<std::int64_t>(input.peer) : 1;
        overflow_.raise(now, [] {
            return "Frames were lost outside the platform, because they came faster than the twin could take them. "
                   "Send more slowly, or for bursts raise the sysctl net.core.rmem_max.";
        });
    } else if (size > longest_frame()) {
        ++lost_;
        too_long_.raise(now, [&] {
            return fmt::format(
                "A frame of {} bytes was not let in, and is not split. Send shorter ones, raise {}, or on an interface "
                "turn its offloads off.",
                size, mtu().path());
        });
    } else {
        arrivals.push_back({input.peer, std::move(input.bytes)});
        plan_sending(now);
    }
}

Packet DataBridge::make_frame(Time now, std::int64_t size) {
    free_at_ = now + *spacing_;
    Packet frame = taken_.make(now, std::max<std::int64_t>(size, ethernet::frame::least_size));
    std::fill_n(frame->data(), ethernet::frame::least_size, 0);
    return frame;
}

void DataBridge::pass_out(Time now, std::uint64_t peer, std::span<const std::uint8_t> bytes, Packet frame) {
    send_out(now, peer, {bytes.begin(), bytes.end()});
    passed_.deliver(std::move(frame));
}

}  // namespace twinbed::bridge
