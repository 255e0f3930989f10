#include "models/host/interrupts.h"

#include "models/core/bytes.h"

namespace twinbed::host {
namespace {

constexpr std::uint64_t message_address = 0xFEE0'0000;  // as on x86
constexpr std::int64_t message_size = 4;

}  // namespace

Interrupts::Interrupts(pcie::RootComplex& root) {
    bus_.bind(target_);
    root.open({.start = message_address, .size = message_size, .node = &root, .registers = &bus_});
}

Interrupts::Message Interrupts::add(std::function<void(Time)> handler) {
    handlers_.push_back(std::move(handler));
    return {message_address, static_cast<std::uint32_t>(handlers_.size() - 1)};
}

void Interrupts::take(Transfer& transfer) {
    if (transfer.command != Transfer::Command::write || std::ssize(transfer.data) != message_size) return;
    const std::uint64_t number = load_little<message_size>(transfer.data.data());
    if (number < handlers_.size()) handlers_[number](transfer.time);
}

}  // namespace twinbed::host
