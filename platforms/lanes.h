#pragma once

#include <string>
#include <utility>
#include <vector>

#include "models/core/agenda.h"

namespace twinbed {

class Model;

/// Puts the models with an input delay into the hub. Neighbours, which are named by their paths, share a lane unless a
/// delay on each side keeps them apart.
LanePlan find_lanes(const std::vector<Model*>& models,
                    const std::vector<std::pair<std::string, std::string>>& neighbours);

}  // namespace twinbed
