#include "models/alveo/card.h"

#include <fmt/core.h>

namespace twinbed::alveo {
namespace {

// Vitis places kernels on the control bus like this.
constexpr std::uint64_t first_window = 0x180'0000;

const Models::Add<Card> card_model{"alveo", "An Alveo card: kernel clock, control bus, HBM and PCIe, around a design"};

}  // namespace

Card::Card(const sc_core::sc_module_name& name) : Model(name) {
    to_control_.bind(control_);
    endpoint_.completer.latency = *read_time_;
    to_card_.channel().limit(h2c_);
    from_card_.channel().limit(c2h_);
}

void Card::wired() {
    bar_ = endpoint_.add_bar(static_cast<std::int64_t>(first_window + windows_.size() * window_spacing), to_control_);
}

void Card::map(RegisterBank& bank) {
    const std::size_t number = windows_.size();
    Window& window =
        windows_.emplace_back(first_window + number * window_spacing, bank, fmt::format("window{}", number));
    window.bus.bind(bank.socket());
}

void Card::serve_control(Transfer& transfer) {
    const bool read = transfer.command == Transfer::Command::read;
    const std::uint64_t number = (transfer.address - first_window) / window_spacing;
    if (number < windows_.size()) {
        Transfer inside = transfer;
        inside.address -= windows_[number].base;
        windows_[number].bus.transport(inside);
        transfer.ok = inside.ok;
    } else if (!transfer.debug) {
        if (read) std::ranges::fill(transfer.data, 0);
        unmapped_.raise(transfer.time, [&] {
            return fmt::format("No kernel is at address {:#x}. Add the register's offset to its kernel's base address.",
                               transfer.address);
        });
    }
}

}  // namespace twinbed::alveo
