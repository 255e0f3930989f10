#include "models/serial/card.h"

namespace twinbed::serial {
namespace {

const Models::Add<Card> serial_card_model{"serial.card", "A serial port in a PCIe slot"};

}  // namespace

Card::Card(const sc_core::sc_module_name& name) : Model(name) { to_line_.bind(line_.registers().socket()); }

void Card::peek(std::uint64_t address, std::span<std::uint8_t> data) {
    Transfer transfer{.command = Transfer::Command::read, .address = address, .data = data, .debug = true};
    to_line_.transport(transfer);
}

}  // namespace twinbed::serial
