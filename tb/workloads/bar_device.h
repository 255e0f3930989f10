#pragma once

#include <memory>

#include "tb/workloads/device.h"

namespace twinbed {

class Host;
class Model;

/// The host's view of a model, if that is a pcie::Card or a pcie::TlmCard, or null.
std::unique_ptr<Device> attach_bar(Model& model, Host& host);

}  // namespace twinbed
