#pragma once

#include <memory>

#include "tb/workloads/device.h"

namespace twinbed {

class Host;
class Model;

/// The host's view of a model, if that is a card, or null.
std::unique_ptr<Device> attach_card(Model& model, Host& host);

}  // namespace twinbed
