// Contexts and command queues.

#include <set>

#include "tools/opencl/icd/objects.h"

namespace twinbed::opencl {
namespace {

cl_context make_context(const cl_context_properties* properties, Context::Notify notify, void* user_data) {
    constexpr cl_context_properties intel_compiler_mode = 0x40F0;  // CL_CONTEXT_COMPILER_MODE_INTELFPGA
    require(notify || !user_data, CL_INVALID_VALUE);
    const auto context = create<Context>();
    std::set<cl_context_properties> unused{CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC, intel_compiler_mode};
    for (const cl_context_properties* pair = properties; pair && pair[0] != 0; pair += 2) {
        require(unused.erase(pair[0]) == 1, CL_INVALID_PROPERTY);
        require(pair[0] != CL_CONTEXT_PLATFORM || pair[1] == reinterpret_cast<cl_context_properties>(the_platform()),
                CL_INVALID_PLATFORM);
        context->properties.insert(context->properties.end(), pair, pair + 2);
    }
    if (properties) context->properties.push_back(0);
    context->notify = notify;
    context->user_data = user_data;
    twin();
    return hand_out(context);
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          Context::Notify notify, void* user_data) {
    require(count > 0, CL_INVALID_VALUE);
    check_devices(count, devices);
    return make_context(properties, notify, user_data);
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type types,
                                    Context::Notify notify, void* user_data) {
    require(has_type(types), CL_DEVICE_NOT_FOUND);
    return make_context(properties, notify, user_data);
}

Info context_info(cl_context handle, cl_context_info name) {
    const auto context = look_up<Context>(handle);
    switch (name) {
        case CL_CONTEXT_REFERENCE_COUNT: return context->references;
        case CL_CONTEXT_NUM_DEVICES: return 1U;
        case CL_CONTEXT_DEVICES: return the_device();
        case CL_CONTEXT_PROPERTIES: return context->properties;
        default: throw Error{CL_INVALID_VALUE};
    }
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties) {
    const auto queue = create<Queue>();
    queue->context = look_up<Context>(context);
    check_device(device);
    require((properties & ~(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) == 0,
            CL_INVALID_VALUE);
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
        throw Error{CL_INVALID_QUEUE_PROPERTIES, "out-of-order queues are not supported; use several queues"};
    queue->properties = properties;
    return hand_out(queue);
}

// OpenCL 2.0's form, which hosts that are built with today's headers call whatever the platform's version.
cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                              const cl_queue_properties* list) {
    cl_command_queue_properties properties = 0;
    for (; list && list[0] != 0; list += 2) {
        require(list[0] == CL_QUEUE_PROPERTIES, CL_INVALID_VALUE);
        properties = list[1];
    }
    return create_queue(context, device, properties);
}

Info queue_info(cl_command_queue handle, cl_command_queue_info name) {
    const auto queue = look_up<Queue>(handle);
    switch (name) {
        case CL_QUEUE_CONTEXT: return queue->context->handle();
        case CL_QUEUE_DEVICE: return the_device();
        case CL_QUEUE_REFERENCE_COUNT: return queue->references;
        case CL_QUEUE_PROPERTIES: return queue->properties;
        default: throw Error{CL_INVALID_VALUE};
    }
}

void list_image_formats(cl_context context, cl_mem_flags /*flags*/, cl_mem_object_type /*type*/, cl_uint /*room*/,
                        cl_image_format* /*formats*/, cl_uint* count) {
    look_up<Context>(context);
    if (count) *count = 0;
}

}  // namespace

void add_context_calls(cl_icd_dispatch& table) {
    table.clCreateContext = entry<create_context>;
    table.clCreateContextFromType = entry<create_context_from_type>;
    table.clGetContextInfo = entry<context_info>;
    table.clRetainContext = entry<retain<Context>>;
    table.clReleaseContext = entry<release<Context>>;
    table.clGetSupportedImageFormats = entry<list_image_formats>;
    table.clCreateCommandQueue = entry<create_queue>;
    table.clCreateCommandQueueWithProperties = entry<create_queue_with_properties>;
    table.clGetCommandQueueInfo = entry<queue_info>;
    table.clRetainCommandQueue = entry<retain<Queue>>;
    table.clReleaseCommandQueue = entry<release<Queue>>;
}

}  // namespace twinbed::opencl
