#include "models/serial/card.h"

namespace twinbed::serial {
namespace {

const Models::Add<Card> serial_card_model{"serial.card", "A serial port in a PCIe slot"};

}  // namespace

Card::Card(const sc_core::sc_module_name& name) : pcie::Card(name, {.ability = {1, 1}}) {
    expose(line_.registers(), "port");
}

}  // namespace twinbed::serial
