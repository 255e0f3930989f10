#pragma once

#include "tools/opencl/runner/messages.h"

namespace twinbed::opencl {

using KernelEntry = void (*)(void** arguments);

/// Runs every work-item of a job, group after group. Returns false if only some of a group have reached a barrier.
bool run_work_items(const Job& job, TwinbedState& state, KernelEntry entry, void** arguments);

}  // namespace twinbed::opencl
