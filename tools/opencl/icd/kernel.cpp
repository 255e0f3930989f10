#include <algorithm>

#include "tools/opencl/icd/events.h"
#include "tools/opencl/icd/program.h"

namespace twinbed::opencl {
namespace {

/// What clSetKernelArg was given.
struct Setting {
    Space space;
    std::size_t size = 0;
    std::string value{};
    cl_mem buffer = nullptr;
};

struct Kernel final : Handled<cl_kernel, CL_INVALID_KERNEL> {
    ~Kernel() override { --program->kernels; }
    const Image::Kernel& compiled() const { return program->image->kernels[number]; }

    std::uint64_t local_bytes() const {
        std::uint64_t bytes = compiled().local_bytes;
        for (const auto& setting : settings) {
            if (setting && setting->space == Space::local) bytes += std::min(setting->size, local_memory_size + 1);
        }
        return bytes;
    }

    std::shared_ptr<Program> program;
    std::uint32_t number = 0;
    std::vector<std::optional<Setting>> settings;
};

cl_kernel make_kernel(const std::shared_ptr<Program>& program, std::uint32_t number) {
    const auto kernel = create<Kernel>();
    kernel->program = program;
    kernel->number = number;
    kernel->settings.resize(kernel->compiled().arguments.size());
    ++program->kernels;
    return hand_out(kernel);
}

cl_kernel create_kernel(cl_program handle, const char* name) {
    const auto program = look_up<Program>(handle);
    const std::vector<Image::Kernel>& all = program->executable().kernels;
    require(name != nullptr, CL_INVALID_VALUE);
    const auto found = std::ranges::find(all, name, [](const Image::Kernel& one) { return one.design.kernel; });
    require(found != all.end(), CL_INVALID_KERNEL_NAME);
    return make_kernel(program, found - all.begin());
}

void create_all_kernels(cl_program handle, cl_uint room, cl_kernel* kernels, cl_uint* count) {
    const auto program = look_up<Program>(handle);
    const auto total = static_cast<cl_uint>(program->executable().kernels.size());
    require(!kernels || room >= total, CL_INVALID_VALUE);
    for (cl_uint number = 0; kernels && number < total; ++number) kernels[number] = make_kernel(program, number);
    if (count) *count = total;
}

void set_argument(cl_kernel handle, cl_uint index, std::size_t size, const void* value) {
    const auto kernel = look_up<Kernel>(handle);
    require(index < kernel->settings.size(), CL_INVALID_ARG_INDEX);
    const Image::Argument& argument = kernel->compiled().arguments[index];
    if (argument.space == "local") {
        require(!value, CL_INVALID_ARG_VALUE);
        require(size > 0, CL_INVALID_ARG_SIZE);
        kernel->settings[index] = {Space::local, size};
    } else if (argument.space == "private") {
        require(value != nullptr, CL_INVALID_ARG_VALUE);
        require(size == argument.size, CL_INVALID_ARG_SIZE);
        kernel->settings[index] = {Space::value, size, {static_cast<const char*>(value), size}};
    } else {
        require(size == sizeof(void*), CL_INVALID_ARG_SIZE);
        cl_mem buffer = nullptr;
        if (value) std::memcpy(static_cast<void*>(&buffer), value, size);
        require(!buffer || look_up<Buffer>(buffer)->context == kernel->program->context, CL_INVALID_MEM_OBJECT);
        kernel->settings[index] = {Space::global, 0, "", buffer};
    }
}

Info kernel_info(cl_kernel handle, cl_kernel_info name) {
    const auto kernel = look_up<Kernel>(handle);
    switch (name) {
        case CL_KERNEL_FUNCTION_NAME: return kernel->compiled().design.kernel;
        case CL_KERNEL_NUM_ARGS: return static_cast<cl_uint>(kernel->settings.size());
        case CL_KERNEL_REFERENCE_COUNT: return kernel->references;
        case CL_KERNEL_CONTEXT: return kernel->program->context->handle();
        case CL_KERNEL_PROGRAM: return kernel->program->handle();
        case CL_KERNEL_ATTRIBUTES: return "";
        default: throw Error{CL_INVALID_VALUE};
    }
}

Info argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name) {
    const auto kernel = look_up<Kernel>(handle);
    require(index < kernel->settings.size(), CL_INVALID_ARG_INDEX);
    const Image::Argument& argument = kernel->compiled().arguments[index];
    const auto flag = [&](const char* word, cl_kernel_arg_type_qualifier bit) {
        return argument.qualifiers.find(word) == std::string::npos ? 0 : bit;
    };
    constexpr std::array spaces{"global", "local", "constant", "private"};  // in the order of their codes
    switch (name) {
        case CL_KERNEL_ARG_NAME: return argument.name;
        case CL_KERNEL_ARG_TYPE_NAME: return argument.type;
        case CL_KERNEL_ARG_ACCESS_QUALIFIER: return CL_KERNEL_ARG_ACCESS_NONE;
        case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
            return static_cast<cl_uint>(CL_KERNEL_ARG_ADDRESS_GLOBAL +
                                        (std::ranges::find(spaces, argument.space) - spaces.begin()));
        case CL_KERNEL_ARG_TYPE_QUALIFIER:
            return flag("const", CL_KERNEL_ARG_TYPE_CONST) | flag("restrict", CL_KERNEL_ARG_TYPE_RESTRICT) |
                   flag("volatile", CL_KERNEL_ARG_TYPE_VOLATILE);
        default: throw Error{CL_INVALID_VALUE};
    }
}

Info work_group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name) {
    const auto kernel = look_up<Kernel>(handle);
    if (device) check_device(device);
    const Range& required = kernel->compiled().required_size;
    switch (name) {
        case CL_KERNEL_WORK_GROUP_SIZE:
            return required[0] > 0 ? required[0] * required[1] * required[2] : largest_group;
        case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return required;
        case CL_KERNEL_LOCAL_MEM_SIZE: return kernel->local_bytes();
        case CL_KERNEL_PRIVATE_MEM_SIZE: return kernel->compiled().private_bytes;
        case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return std::size_t{1};
        default: throw Error{CL_INVALID_VALUE};
    }
}

void set_range(Job& job, const Range& required, const std::size_t* offset, const std::size_t* global,
               const std::size_t* local) {
    constexpr std::uint64_t usual_group = 256;
    constexpr std::uint64_t most_items = 1ULL << 48;
    require(job.dimensions >= 1 && job.dimensions <= 3, CL_INVALID_WORK_DIMENSION);
    require(global != nullptr, CL_INVALID_GLOBAL_WORK_SIZE);
    job.global_size = job.local_size = {1, 1, 1};
    std::uint64_t items = 1;
    std::uint64_t group = 1;
    for (std::size_t axis = 0; axis < job.dimensions; ++axis) {
        const std::uint64_t size = job.global_size[axis] = global[axis];
        require(size > 0 && size <= most_items / items, CL_INVALID_GLOBAL_WORK_SIZE);
        job.global_offset[axis] = offset ? offset[axis] : 0;
        require(job.global_offset[axis] <= SIZE_MAX - size, CL_INVALID_GLOBAL_OFFSET);
        std::uint64_t& part = job.local_size[axis] = local ? local[axis] : required[axis];
        if (!local && part == 0) {
            for (part = usual_group / group; size % part != 0;) --part;
        }
        require(part > 0 && size % part == 0, CL_INVALID_WORK_GROUP_SIZE);
        require(part <= largest_group / group, CL_INVALID_WORK_GROUP_SIZE);
        items *= size;
        group *= part;
    }
    require(required[0] == 0 || job.local_size == required, CL_INVALID_WORK_GROUP_SIZE);
}

/// Returns the buffers, which have to live until the job has run.
std::vector<std::shared_ptr<Buffer>> set_arguments(Job& job, const Kernel& kernel) {
    std::vector<std::shared_ptr<Buffer>> buffers;
    std::size_t used = 0;
    for (const std::optional<Setting>& setting : kernel.settings) {
        require(setting.has_value(), CL_INVALID_KERNEL_ARGS);
        Job::Argument& argument = job.arguments[job.argument_count++] = {setting->space, used, setting->size};
        require(setting->value.size() <= job.values.size() - used, CL_OUT_OF_RESOURCES);
        used = std::ranges::copy(setting->value, job.values.begin() + used).out - job.values.begin();
        if (!setting->buffer) continue;
        const Buffer& buffer = *buffers.emplace_back(look_up<Buffer>(setting->buffer));
        argument = {Space::global, buffer.address, buffer.size};
    }
    if (kernel.local_bytes() > local_memory_size)
        throw Error{CL_OUT_OF_RESOURCES,
                    kernel.compiled().design.kernel + " needs more local memory than the board has"};
    return buffers;
}

aocl::Launch count_work(const Image::Kernel& kernel, const Job& job, const Outcome& outcome) {
    aocl::Launch launch = kernel.design;
    launch.items = static_cast<std::int64_t>(job.global_size[0] * job.global_size[1] * job.global_size[2]);
    for (std::size_t number = 0; number < launch.loops.size(); ++number) {
        aocl::Loop& loop = launch.loops[number];
        loop.iterations = static_cast<std::int64_t>(outcome.loops[number].iterations);
        loop.trips = std::min(loop.iterations, static_cast<std::int64_t>(outcome.loops[number].trips));
    }
    for (std::size_t number = 0; number < job.argument_count; ++number) {
        const Job::Argument& argument = job.arguments[number];
        for (const std::uint64_t words : outcome.words[number]) {
            if (argument.space != Space::global || words == 0) continue;
            launch.streams.push_back(
                {argument.offset, static_cast<std::int64_t>(argument.size), static_cast<std::int64_t>(words)});
        }
    }
    return launch;
}

Twin::Work run_kernel(Event& event, const Kernel& kernel, const Job& job) {
    Program& program = *kernel.program;
    const Outcome outcome = program.runner.run(*program.image, job);
    if (outcome.end == Outcome::End::done)
        return Twin::Run{count_work(kernel.compiled(), job, outcome), program.image->board};
    const std::string message = explain(kernel.compiled(), job, outcome);
    say(message);
    event.status = event.queue->failure = CL_OUT_OF_RESOURCES;
    if (const Context& context = *event.context; context.notify) {
        driver().callbacks.emplace_back([message, notify = context.notify, data = context.user_data] {
            notify(message.c_str(), nullptr, 0, data);
        });
    }
    twin().report_fault(message);
    return {};
}

template <cl_command_type Type>
void enqueue_range(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const std::size_t* offset,
                   const std::size_t* global, const std::size_t* local, cl_uint count, const cl_event* wait_list,
                   cl_event* event) {
    const auto context = look_up<Queue>(queue)->context;
    const auto kernel = look_up<Kernel>(handle);
    require(kernel->program->context == context, CL_INVALID_CONTEXT);
    const Image::Kernel& compiled = kernel->compiled();
    const auto job = std::make_shared<Job>();
    job->kernel = kernel->number;
    job->dimensions = dimensions;
    job->has_barriers = compiled.has_barriers;
    job->private_bytes = compiled.private_bytes;
    job->seconds = time_limit();
    const auto buffers = set_arguments(*job, *kernel);
    set_range(*job, compiled.required_size, offset, global, local);
    enqueue({queue, count, wait_list, event}, Type,
            [kernel, job, buffers](Event& own) { return run_kernel(own, *kernel, *job); });
}

void enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* wait_list, cl_event* event) {
    const std::size_t one = 1;
    enqueue_range<CL_COMMAND_TASK>(queue, kernel, 1, nullptr, &one, &one, count, wait_list, event);
}

}  // namespace

void add_kernel_calls(cl_icd_dispatch& table) {
    table.clCreateKernel = entry<create_kernel>;
    table.clCreateKernelsInProgram = entry<create_all_kernels>;
    table.clSetKernelArg = entry<set_argument>;
    table.clGetKernelInfo = entry<kernel_info>;
    table.clGetKernelArgInfo = entry<argument_info>;
    table.clGetKernelWorkGroupInfo = entry<work_group_info>;
    table.clRetainKernel = entry<retain<Kernel>>;
    table.clReleaseKernel = entry<release<Kernel>>;
    table.clEnqueueNDRangeKernel = entry<enqueue_range<CL_COMMAND_NDRANGE_KERNEL>>;
    table.clEnqueueTask = entry<enqueue_task>;
}

}  // namespace twinbed::opencl
