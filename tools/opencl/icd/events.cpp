#include "tools/opencl/icd/events.h"

#include <algorithm>

namespace twinbed::opencl {
namespace {

using Events = std::vector<std::shared_ptr<Event>>;

void call_back(Event& event) {
    for (auto& callback : std::exchange(event.callbacks, {}))
        driver().callbacks.emplace_back([callback, status = event.status] { callback(status); });
}

bool is_free_to_run(const Event& event) {
    return (!event.follows || event.follows->has_run()) && std::ranges::all_of(event.waits_for, &Event::has_run);
}

void execute(Event& event) {
    const Event::Action action = std::exchange(event.action, {});
    event.follows.reset();
    event.status = CL_COMPLETE;
    std::vector<std::int64_t> after;
    for (const auto& earlier : std::exchange(event.waits_for, {})) {
        if (earlier->status < 0) event.status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        if (earlier->command > 0) after.push_back(earlier->command);
    }
    Queue& queue = *event.queue;
    if (queue.last_command > 0) after.push_back(queue.last_command);
    const Twin::Work work = event.status == CL_COMPLETE && action ? action(event) : Twin::Work();
    queue.last_command = event.command = twin().enqueue(work, after);
    call_back(event);
}

/// A command waits only for earlier ones, so one pass is enough.
void run_held_commands() {
    auto& held = driver().held;
    for (auto next = held.begin(); next != held.end();) {
        const std::shared_ptr<Event> event = *next;
        if (!is_free_to_run(*event)) {
            ++next;
            continue;
        }
        next = held.erase(next);
        try {
            execute(*event);
        } catch (...) {
            // Whoever waits for it gets the error, and not the thread that has ended a user event.
            event->status = event->queue->failure = CL_OUT_OF_RESOURCES;
            call_back(*event);
        }
    }
    driver().changed.notify_all();
}

void wait_for(Event& event) {
    driver().changed.wait(driver().lock, [&] { return event.has_run(); });
    if (event.command > 0 && !event.times) event.times = twin().finish(event.command);
}

Events look_up_events(cl_uint count, const cl_event* handles, const Context* context, cl_int invalid) {
    Events events;
    for (cl_uint number = 0; number < count; ++number) {
        events.push_back(look_up<Event>(handles[number], invalid));
        require(events.back()->context.get() == (context ? context : events[0]->context.get()), CL_INVALID_CONTEXT);
    }
    return events;
}

void wait_for_events(cl_uint count, const cl_event* handles) {
    require(count > 0 && handles, CL_INVALID_VALUE);
    const Events events = look_up_events(count, handles, nullptr, CL_INVALID_EVENT);
    for (const auto& event : events) wait_for(*event);
    for (const auto& event : events)
        require(event->status == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

void flush(cl_command_queue queue) { look_up<Queue>(queue); }

void finish(cl_command_queue handle) {
    const auto queue = look_up<Queue>(handle);
    if (const auto held = queue->last_held.lock()) wait_for(*held);
    if (queue->last_command > 0) twin().finish(queue->last_command);
    const cl_int failure = std::exchange(queue->failure, CL_SUCCESS);
    require(failure == CL_SUCCESS, failure);
}

Info event_info(cl_event handle, cl_event_info name) {
    const auto event = look_up<Event>(handle);
    switch (name) {
        case CL_EVENT_COMMAND_QUEUE: return event->queue ? event->queue->handle() : nullptr;
        case CL_EVENT_CONTEXT: return event->context->handle();
        case CL_EVENT_COMMAND_TYPE: return event->type;
        case CL_EVENT_REFERENCE_COUNT: return event->references;
        case CL_EVENT_COMMAND_EXECUTION_STATUS:
            // A host that polls would wait for ever, because its own time does not count.
            if (event->has_run()) wait_for(*event);
            return event->status;
        default: throw Error{CL_INVALID_VALUE};
    }
}

Info profiling_info(cl_event handle, cl_profiling_info name) {
    const auto event = look_up<Event>(handle);
    require(event->queue && (event->queue->properties & CL_QUEUE_PROFILING_ENABLE) != 0 && event->status == CL_COMPLETE,
            CL_PROFILING_INFO_NOT_AVAILABLE);
    wait_for(*event);
    switch (name) {
        case CL_PROFILING_COMMAND_QUEUED:
        case CL_PROFILING_COMMAND_SUBMIT: return event->times->queued;
        case CL_PROFILING_COMMAND_START: return event->times->start;
        case CL_PROFILING_COMMAND_END: return event->times->end;
        default: throw Error{CL_INVALID_VALUE};
    }
}

cl_event create_user_event(cl_context context) {
    const auto event = create<Event>();
    event->context = look_up<Context>(context);
    event->status = CL_SUBMITTED;
    return hand_out(event);
}

void set_user_event_status(cl_event handle, cl_int status) {
    const auto event = look_up<Event>(handle);
    require(!event->queue, CL_INVALID_EVENT);
    require(status <= CL_COMPLETE, CL_INVALID_VALUE);
    require(!event->has_run(), CL_INVALID_OPERATION);
    event->status = status;
    call_back(*event);
    run_held_commands();
}

void set_event_callback(cl_event handle, cl_int when, void (*notify)(cl_event, cl_int, void*), void* data) {
    const auto event = look_up<Event>(handle);
    require(notify && when >= CL_COMPLETE && when <= CL_SUBMITTED, CL_INVALID_VALUE);
    hand_out(event);  // the callback may use the event after the program has released it
    event->callbacks.emplace_back([=](cl_int status) {
        notify(handle, status < 0 ? status : when, data);
        entry<release<Event>>(handle);
    });
    if (event->has_run()) call_back(*event);
}

template <cl_command_type Type>
void enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* wait_list, cl_event* event) {
    enqueue({queue, count, wait_list, event}, Type, {});
}

void enqueue_marker(cl_command_queue queue, cl_event* event) {
    look_up<Queue>(queue);
    require(event != nullptr, CL_INVALID_VALUE);
    enqueue_wait<CL_COMMAND_MARKER>(queue, 0, nullptr, event);
}

void enqueue_wait_for_events(cl_command_queue queue, cl_uint count, const cl_event* events) {
    const Context* context = look_up<Queue>(queue)->context.get();
    require(count > 0 && events, CL_INVALID_VALUE);
    look_up_events(count, events, context, CL_INVALID_EVENT);
    enqueue_wait<CL_COMMAND_BARRIER>(queue, count, events, nullptr);
}

}  // namespace

void enqueue(const Order& order, cl_command_type type, Event::Action action) {
    const auto queue = look_up<Queue>(order.queue);
    require((order.count == 0) == (order.wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST);
    const auto event = create<Event>();
    event->waits_for = look_up_events(order.count, order.wait_list, queue->context.get(), CL_INVALID_EVENT_WAIT_LIST);
    event->context = queue->context;
    event->queue = queue;
    event->type = type;
    event->action = std::move(action);
    event->follows = queue->last_held.lock();
    if (is_free_to_run(*event)) {
        execute(*event);
    } else {
        queue->last_held = driver().held.emplace_back(event);
    }
    if (order.blocking != CL_FALSE) {
        wait_for(*event);
        require(event->status == CL_COMPLETE, event->status);
    }
    if (order.event) *order.event = hand_out(event);
}

void add_event_calls(cl_icd_dispatch& table) {
    table.clWaitForEvents = entry<wait_for_events>;
    table.clFlush = entry<flush>;
    table.clFinish = entry<finish>;
    table.clGetEventInfo = entry<event_info>;
    table.clGetEventProfilingInfo = entry<profiling_info>;
    table.clRetainEvent = entry<retain<Event>>;
    table.clReleaseEvent = entry<release<Event>>;
    table.clCreateUserEvent = entry<create_user_event>;
    table.clSetUserEventStatus = entry<set_user_event_status>;
    table.clSetEventCallback = entry<set_event_callback>;
    table.clEnqueueMarker = entry<enqueue_marker>;
    table.clEnqueueBarrier = entry<flush>;  // every queue is in order
    table.clEnqueueWaitForEvents = entry<enqueue_wait_for_events>;
    table.clEnqueueMarkerWithWaitList = entry<enqueue_wait<CL_COMMAND_MARKER>>;
    table.clEnqueueBarrierWithWaitList = entry<enqueue_wait<CL_COMMAND_BARRIER>>;
}

}  // namespace twinbed::opencl
