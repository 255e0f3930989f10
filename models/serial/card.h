#pragma once

#include "models/pcie/endpoint.h"
#include "models/serial/line.h"

namespace twinbed::serial {

/// A host's end of a serial line.
class Card final : public Model {
public:
    explicit Card(const sc_core::sc_module_name& name);

    pcie::Endpoint& endpoint() { return endpoint_; }
    std::uint64_t bar() const { return bar_; }
    LineEnd& line() { return line_; }

private:
    void wired() override { bar_ = endpoint_.add_bar(LineEnd::window, to_line_); }

    pcie::Endpoint endpoint_{this, {.ability = {1, 1}}};
    LineEnd line_{this};
    Initiator to_line_{"bar"};
    std::uint64_t bar_ = 0;
};

}  // namespace twinbed::serial
