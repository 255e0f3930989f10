#pragma once

#include <string>

namespace twinbed {

/// A JSON Schema (draft 7) of scenarios, platforms, designs and presets. It holds every model and workload that is
/// loaded. It knows names, and leaves values to `twinbed check`, since any of them may be a variable.
std::string json_schema();

}  // namespace twinbed
