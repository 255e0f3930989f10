// Checks one part of the API against the specification. Usage: api_host PART, beside faulty.aocx.

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int error;

static cl_mem make_buffer(size_t size) { return clCreateBuffer(context, 0, size, NULL, NULL); }

static int word_at(cl_mem buffer, size_t index) {
    int word = -1;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * index, 4, &word, 0, NULL, NULL));
    return word;
}

static cl_kernel bind(const char* name, cl_mem buffer, int at) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof at, &at));
    return kernel;
}

static cl_int status_of(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static cl_ulong time_of(cl_event event, cl_profiling_info which) {
    cl_ulong time;
    OK(clGetEventProfilingInfo(event, which, sizeof time, &time, NULL));
    return time;
}

static void errors(void) {
    char bytes[64];
    const size_t six = 6, four = 4;
    cl_mem buffer = make_buffer(64), released = make_buffer(64);
    OK(clReleaseMemObject(released));
    EXPECT(clReleaseMemObject(released), CL_INVALID_MEM_OBJECT);
    EXPECT(clFinish((cl_command_queue)buffer), CL_INVALID_COMMAND_QUEUE);
    EXPECT(clGetDeviceInfo(device, CL_DEVICE_NAME, 2, bytes, NULL), CL_INVALID_VALUE);
    EXPECT(clGetDeviceInfo(device, 0x9999, sizeof bytes, bytes, NULL), CL_INVALID_VALUE);
    EXPECT((clCreateBuffer(context, 0, 0, NULL, &error), error), CL_INVALID_BUFFER_SIZE);
    EXPECT((clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, NULL, &error), error), CL_INVALID_HOST_PTR);
    EXPECT((clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &error), error), CL_INVALID_VALUE);
    EXPECT((clCreateBuffer(context, 0, 8ULL << 30, NULL, &error), error), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    EXPECT((clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &error), error), CL_INVALID_OPERATION);
    EXPECT(clEnqueueReadBuffer(queue, released, CL_TRUE, 0, 4, bytes, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
    EXPECT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 61, 4, bytes, 0, NULL, NULL), CL_INVALID_VALUE);
    EXPECT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, -1, 4, bytes, 0, NULL, NULL), CL_INVALID_VALUE);
    EXPECT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, bytes, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EXPECT(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    cl_mem foreign = clCreateBuffer(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), 0, 4, NULL, NULL);
    EXPECT(clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, bytes, 0, NULL, NULL), CL_INVALID_CONTEXT);

    EXPECT((clCreateKernel(program, "absent", &error), error), CL_INVALID_KERNEL_NAME);
    cl_kernel kernel = clCreateKernel(program, "put", NULL);
    EXPECT(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    EXPECT(clSetKernelArg(kernel, 2, 4, bytes), CL_INVALID_ARG_INDEX);
    EXPECT(clSetKernelArg(kernel, 1, 8, bytes), CL_INVALID_ARG_SIZE);
    EXPECT(clSetKernelArg(kernel, 1, 4, NULL), CL_INVALID_ARG_VALUE);
    EXPECT(clSetKernelArg(kernel, 0, sizeof released, &released), CL_INVALID_MEM_OBJECT);
    kernel = bind("put", buffer, 0);
    EXPECT(clEnqueueNDRangeKernel(queue, kernel, 4, NULL, &six, NULL, 0, NULL, NULL), CL_INVALID_WORK_DIMENSION);
    EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &six, &four, 0, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    cl_event event;
    OK(clEnqueueTask(clCreateCommandQueue(context, device, 0, NULL), kernel, 0, NULL, &event));
    OK(clWaitForEvents(1, &event));
    EXPECT(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, bytes, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);
    OK(clReleaseEvent(event));
    EXPECT(clWaitForEvents(1, &event), CL_INVALID_EVENT);
}

static void note_destruction(cl_mem buffer, void* flag) { *(int*)flag = 1; }

static void memory(void) {
    int host[64] = {0}, destroyed = 0;
    const int nine = 9;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL);
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, &destroyed));
    OK(clEnqueueFillBuffer(queue, buffer, &nine, 4, 4, 4 * 62, 0, NULL, NULL));
    const cl_buffer_region upper = {128, 128};
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &upper, NULL);
    OK(clEnqueueTask(queue, bind("put", part, 1), 0, NULL, NULL));
    int* mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 256, 0, NULL, NULL, NULL);
    EXPECT(mapped == host && host[0] == 0 && host[1] == 9 && host[33] == 7 && host[62] == 9 && host[63] == 0, 1);
    for (int i = 0; i < 64; ++i) mapped[i] = i;
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    EXPECT(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL), CL_INVALID_VALUE);

    // Two by two words, from column 1 and row 2 of eight by eight.
    const size_t origin[] = {4, 2, 0}, corner[] = {0, 0, 0}, region[] = {8, 2, 1};
    int square[4];
    OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, corner, region, 32, 0, 0, 0, square, 0, NULL, NULL));
    EXPECT(square[0] == 17 && square[1] == 18 && square[2] == 25 && square[3] == 26, 1);
    cl_mem copy = make_buffer(16);
    OK(clEnqueueCopyBufferRect(queue, buffer, copy, origin, corner, region, 32, 0, 0, 0, 0, NULL, NULL));
    EXPECT(word_at(copy, 2), 25);
    OK(clReleaseMemObject(buffer));
    EXPECT(word_at(part, 0) + destroyed, 32);
    OK(clReleaseMemObject(part));
    EXPECT(destroyed, 1);
}

static void note_status(cl_event event, cl_int status, void* seen) { *(cl_int*)seen = status_of(event); }

static void* open_gate(void* gate) {
    usleep(20000);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

static void* work_alone(void* unused) {
    cl_mem buffer = make_buffer(400);
    for (int at = 0; at < 100; at += 5) {
        OK(clEnqueueTask(queue, bind("put", buffer, at), 0, NULL, NULL));
        EXPECT(word_at(buffer, at), 7);
    }
    return NULL;
}

static void events(void) {
    cl_mem buffer = make_buffer(1 << 20);
    cl_event gate = clCreateUserEvent(context, NULL), held, first, second, joined;
    cl_int seen = 99;
    OK(clEnqueueTask(queue, bind("put", buffer, 3), 1, &gate, &held));
    OK(clSetEventCallback(held, CL_COMPLETE, note_status, &seen));
    EXPECT(status_of(held) + seen, CL_QUEUED + 99);
    pthread_t threads[4];
    pthread_create(&threads[0], NULL, open_gate, gate);
    EXPECT(word_at(buffer, 3), 7);
    pthread_join(threads[0], NULL);
    EXPECT(seen, CL_COMPLETE);

    gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueTask(queue, bind("put", buffer, 4), 1, &gate, &held));
    OK(clSetUserEventStatus(gate, -5));
    EXPECT(clWaitForEvents(1, &held), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT(word_at(buffer, 4), 0);

    // A copy and a kernel overlap if they are in different queues, unless an event orders them.
    cl_command_queue other = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    OK(clEnqueueFillBuffer(other, buffer, &seen, 4, 0, 1 << 20, 0, NULL, &first));
    OK(clEnqueueTask(queue, bind("put", buffer, 0), 0, NULL, &second));
    OK(clEnqueueTask(queue, bind("put", buffer, 0), 1, &first, &joined));
    EXPECT(time_of(second, CL_PROFILING_COMMAND_START), time_of(first, CL_PROFILING_COMMAND_START));
    EXPECT(time_of(joined, CL_PROFILING_COMMAND_START), time_of(first, CL_PROFILING_COMMAND_END));

    for (int number = 0; number < 4; ++number) pthread_create(&threads[number], NULL, work_alone, NULL);
    for (int number = 0; number < 4; ++number) pthread_join(threads[number], NULL);
    if (fork() == 0) _exit(clFinish(queue) != CL_INVALID_COMMAND_QUEUE);
    int status;
    wait(&status);
    EXPECT(status + word_at(buffer, 0), 7);
}

static void expect_fault(cl_kernel kernel, size_t items) {
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, &event));
    EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
    EXPECT(status_of(event), CL_OUT_OF_RESOURCES);
}

static void faults(void) {
    cl_mem small = make_buffer(16), next = make_buffer(4096);
    expect_fault(bind("put", small, 1024), 1);  // where the next buffer may lie
    expect_fault(bind("put", small, -1), 1);
    expect_fault(bind("put", NULL, 0), 1);
    expect_fault(bind("pick", small, 4), 1);
    expect_fault(bind("wild", small, 8), 1);
    expect_fault(bind("endless", small, 1), 1);
    expect_fault(bind("diverge", small, 1), 4);
    cl_kernel swap = clCreateKernel(program, "swap", NULL);
    const int rounds = 6;
    OK(clSetKernelArg(swap, 0, sizeof small, &small));
    OK(clSetKernelArg(swap, 1, sizeof next, &next));
    OK(clSetKernelArg(swap, 2, sizeof rounds, &rounds));
    expect_fault(swap, 1);
    expect_fault(bind("shift", small, 0), 1);
    OK(clEnqueueTask(queue, bind("divide", small, -1), 0, NULL, NULL));  // it overflows, which is no fault
    EXPECT(word_at(small, 1), -6);
    EXPECT(word_at(small, 2), 0);
    OK(clEnqueueTask(queue, bind("put", small, 3), 0, NULL, NULL));
    EXPECT(word_at(small, 3) + word_at(next, 0), 7);
}

// Ctrl-C between two kernels, which the host catches.
static void carry_on(int number) {}

static void interrupted(void) {
    const char* source = "kernel void put(global int* target, int at) { target[at] = 7; }";
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_mem buffer = make_buffer(8);
    EXPECT(setpgid(0, 0), 0);  // a group of its own, in which the first kernel starts its process
    signal(SIGINT, carry_on);
    OK(clEnqueueTask(queue, bind("put", buffer, 0), 0, NULL, NULL));
    killpg(getpid(), SIGINT);
    OK(clEnqueueTask(queue, bind("put", buffer, 1), 0, NULL, NULL));
    EXPECT(word_at(buffer, 1), 7);
    expect_fault(bind("put", buffer, 2), 1);
}

// The test ends the twin between the two lines.
static void orphaned(void) {
    cl_mem buffer = make_buffer(4);
    puts("ready");
    fflush(stdout);
    getchar();
    EXPECT(clEnqueueTask(queue, bind("put", buffer, 0), 0, NULL, NULL), CL_OUT_OF_RESOURCES);
    OK(clReleaseMemObject(buffer));
}

int main(int count, char** words) {
    const struct {
        const char* name;
        void (*check)(void);
    } parts[] = {{"errors", errors}, {"memory", memory},           {"events", events},
                 {"faults", faults}, {"interrupted", interrupted}, {"orphaned", orphaned}};
    device = find_device();
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    program = load_program(context, device, "faulty.aocx");
    for (size_t number = 0; number < sizeof parts / sizeof *parts; ++number) {
        if (strcmp(words[1], parts[number].name) != 0) continue;
        parts[number].check();
        puts("survived");
    }
    return 0;
}
