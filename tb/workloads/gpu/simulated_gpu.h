#pragma once

#include <memory>

#include "tb/workloads/device.h"

namespace twinbed {

class Host;
class Model;

/// The host's view of a model, if that is a GPU, or null. It has buffers and no registers.
std::unique_ptr<Device> attach_gpu(Model& model, Host& host);

}  // namespace twinbed
