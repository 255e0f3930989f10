#pragma once

#include <deque>

#include "models/pcie/root_complex.h"

namespace twinbed::host {

/// Where message-signalled interrupts arrive. Not modelled: which core takes one, masking, priorities.
class Interrupts : Pinned {
public:
    /// What a device has to write, and where.
    struct Message {
        std::uint64_t address;
        std::uint32_t data;
    };

    explicit Interrupts(pcie::RootComplex& root);

    /// `handler` runs when the message arrives.
    Message add(std::function<void(Time)> handler);

private:
    void take(Transfer& transfer);

    std::deque<std::function<void(Time)>> handlers_;
    Initiator bus_{"interrupt_bus"};
    Target target_{"interrupts", [this](Transfer& transfer) { take(transfer); }};
};

}  // namespace twinbed::host
