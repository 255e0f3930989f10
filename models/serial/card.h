#pragma once

#include "models/pcie/card.h"
#include "models/serial/line.h"

namespace twinbed::serial {

/// A host's end of a serial line.
class Card final : public pcie::Card {
public:
    explicit Card(const sc_core::sc_module_name& name);

    LineEnd& line() { return line_; }

private:
    LineEnd line_{this};
};

}  // namespace twinbed::serial
