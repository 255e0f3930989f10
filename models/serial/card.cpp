#include "models/serial/card.h"

namespace twinbed::serial {
namespace {

const Models::Add<Card> serial_card_model{"serial.card", "A serial port in a PCIe slot"};

}  // namespace

Card::Card(const sc_core::sc_module_name& name) : Model(name) { to_line_.bind(line_.registers().socket()); }

}  // namespace twinbed::serial
