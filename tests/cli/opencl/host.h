// What the tests' C hosts share.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(value, wanted) expect((long)(value), (long)(wanted), #value, __LINE__)
#define OK(call) EXPECT(call, CL_SUCCESS)

static void expect(long value, long wanted, const char* text, int line) {
    if (value == wanted) return;
    fprintf(stderr, "line %d: %s is %ld, and not %ld\n", line, text, value, wanted);
    exit(3);
}

// The benchmark builds the same host for PoCL.
#ifdef POCL_SOURCE
#define PLATFORM_NAME "Portable Computing Language"
#define DEVICE_TYPE CL_DEVICE_TYPE_CPU
#else
#define PLATFORM_NAME "Intel(R) FPGA SDK for OpenCL(TM)"
#define DEVICE_TYPE CL_DEVICE_TYPE_ACCELERATOR
#endif

// As TVM looks for it.
static cl_device_id find_device(void) {
    cl_platform_id platforms[8];
    cl_uint count = 0;
    OK(clGetPlatformIDs(8, platforms, &count));
    for (cl_uint number = 0; number < count; ++number) {
        char name[256];
        cl_device_id device;
        OK(clGetPlatformInfo(platforms[number], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (!strstr(name, PLATFORM_NAME)) continue;
        OK(clGetDeviceIDs(platforms[number], DEVICE_TYPE, 1, &device, NULL));
        return device;
    }
    exit(4);
}

static cl_program load_program(cl_context context, cl_device_id device, const char* path) {
    static unsigned char bytes[1 << 22];
    const unsigned char* binary = bytes;
#ifdef POCL_SOURCE
    path = POCL_SOURCE;
#endif
    FILE* file = fopen(path, "rb");
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    cl_int error;
#ifdef POCL_SOURCE
    cl_program program = clCreateProgramWithSource(context, 1, (const char**)&binary, &size, &error);
#else
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &error);
#endif
    OK(error);
    OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    return program;
}
