#pragma once

#include <sysc/kernel/sc_module.h>

#include "models/core/block.h"
#include "models/core/counter.h"
#include "models/core/param.h"
#include "models/core/registry.h"

namespace twinbed {

/// A component of a platform. It is a SystemC module, and a block too, so a small model needs no other.
class Model : public sc_core::sc_module, public Block {
public:
    explicit Model(const sc_core::sc_module_name& name);

    /// Called once, when all ports are connected. Throws InputError.
    virtual void wired() {}

    /// Called once, after the run. A model raises the findings here that no single event shows.
    virtual void finish(Time /*now*/) {}

    /// What the model is still waiting for, to complete "<its path> ..." in the report of a stall. Empty if nothing.
    virtual std::string waiting_for() const { return {}; }

    /// The least time for which every input holds its work back, and for which every output does. Both last for the
    /// whole run. Where a model with the first meets one with the second, the two may run in different lanes.
    virtual Time input_delay() const { return {}; }
    virtual Time output_delay() const { return {}; }
};

using Models = Registry<Model, const sc_core::sc_module_name&>;

}  // namespace twinbed
