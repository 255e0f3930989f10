#pragma once

#include "tools/opencl/icd/objects.h"

namespace twinbed::opencl {

/// A command does its work on the bytes as soon as no user event holds it back, which is mostly at once. The twin then
/// schedules it, and simulated time passes only when the host waits.
struct Event final : Handled<cl_event, CL_INVALID_EVENT> {
    /// Does the work, and returns what the twin is to time. It may set the event's status to an error.
    using Action = std::function<Twin::Work(Event&)>;

    bool has_run() const { return status <= CL_COMPLETE; }

    std::shared_ptr<Context> context;
    std::shared_ptr<Queue> queue;  ///< null for a user event
    cl_command_type type = CL_COMMAND_USER;
    cl_int status = CL_QUEUED;
    std::vector<std::function<void(cl_int)>> callbacks;

    // Until it has run.
    Action action;
    std::vector<std::shared_ptr<Event>> waits_for;
    std::shared_ptr<Event> follows;

    std::int64_t command = 0;  ///< the twin's number for it
    std::optional<Twin::Times> times;
};

/// The arguments that every clEnqueue call has.
struct Order {
    cl_command_queue queue;
    cl_uint count;
    const cl_event* wait_list;
    cl_event* event;
    cl_bool blocking = CL_FALSE;
};

void enqueue(const Order& order, cl_command_type type, Event::Action action);

}  // namespace twinbed::opencl
