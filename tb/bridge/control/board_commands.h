#pragma once

#include "tb/bridge/control/json.h"
#include "tb/workloads/workload.h"

namespace twinbed::control {

/// Carries out a command whose name starts with "aocl.". These describe work, and never hold code. Throws InputError or
/// Json::exception.
Json run_board_command(Lab& lab, const std::string& name, const Json& command);

}  // namespace twinbed::control
