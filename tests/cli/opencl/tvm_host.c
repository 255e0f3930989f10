// The calls that TVM makes for its AOCL tutorial. Usage: tvm_host N [COMMAND THAT WRITES aocl.aocx]

#include "host.h"

int main(int count, char** words) {
    const int n = atoi(words[1]);
    const size_t size = n * sizeof(float), one = 1;
    if (count > 2) EXPECT(system(words[2]), 0);
    cl_device_id device = find_device();
    char name[256];
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    puts(name);
    cl_int error;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    OK(error);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
    OK(error);

    float* arrays[3];  // A, B and C
    cl_mem buffers[3];
    for (int which = 0; which < 3; ++which) {
        arrays[which] = aligned_alloc(64, (size + 63) / 64 * 64);
        for (int i = 0; i < n; ++i) arrays[which][i] = which == 2 ? 0 : i % 1000 * (which + 0.25f);
        buffers[which] = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &error);
        OK(error);
        OK(clEnqueueWriteBuffer(queue, buffers[which], CL_FALSE, 0, size, arrays[which], 0, NULL, NULL));
        OK(clFinish(queue));
    }
    cl_program program = load_program(context, device, "aocl.aocx");
    cl_kernel kernel = clCreateKernel(program, "myadd_kernel0", &error);
    OK(error);
    for (int place = 0; place < 3; ++place)
        OK(clSetKernelArg(kernel, place, sizeof(cl_mem), &buffers[(place + 2) % 3]));
    OK(clSetKernelArg(kernel, 3, sizeof n, &n));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    for (int place = 0; place < 3; ++place) {
        const int which = (place + 2) % 3;
        OK(clEnqueueReadBuffer(queue, buffers[which], CL_FALSE, 0, size, arrays[which], 0, NULL, NULL));
        OK(clFinish(queue));
    }
    int wrong = 0;
    for (int i = 0; i < n; ++i) wrong += arrays[2][i] != i % 1000 * 1.5f;
    EXPECT(wrong, 0);

    for (int which = 0; which < 3; ++which) {
        OK(clReleaseMemObject(buffers[which]));
        free(arrays[which]);
    }
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    return 0;
}
