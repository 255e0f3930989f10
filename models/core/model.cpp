#include "models/core/model.h"

#include "models/core/simulation.h"

namespace twinbed {

Model::Model(const sc_core::sc_module_name& name) : sc_module(name), Block(this->name(), simulation().settings) {}

}  // namespace twinbed
