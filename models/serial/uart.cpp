#include "models/serial/uart.h"

namespace twinbed::serial {
namespace {

const Models::Add<Uart> uart_model{"mcu.uart", "A serial port on the bus of an MCU"};

}  // namespace

Uart::Uart(const sc_core::sc_module_name& name) : Peripheral(name) {
    if (*base_ % 4 != 0) base_.refuse("registers are words; write a multiple of 4");
    from_bus_.bind(line_.registers().socket());
}

}  // namespace twinbed::serial
