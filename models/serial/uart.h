#pragma once

#include "models/mcu/bus.h"
#include "models/serial/line.h"

namespace twinbed::serial {

/// An MCU's end of a serial line. The core polls it.
class Uart final : public mcu::Peripheral {
public:
    explicit Uart(const sc_core::sc_module_name& name);

    mcu::Extent extent() const override { return {static_cast<std::uint32_t>(*base_), LineEnd::window}; }
    LineEnd& line() { return line_; }

private:
    Initiator* registers() override { return &from_bus_; }
    bool may_change() const override { return line_.may_change(); }
    bool is_steady(std::uint32_t offset) const override { return offset != LineEnd::data_offset; }
    void reset() override { line_.clear(); }

    Param<std::int64_t> base_{this, "base", 0x7800'0000, "The address of its registers",
                              between<std::int64_t>(0, 0xFFFF'FF00)};
    LineEnd line_{this};
    Initiator from_bus_{"from_bus"};
};

}  // namespace twinbed::serial
