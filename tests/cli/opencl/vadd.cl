#ifndef UNROLL
#define UNROLL 1
#endif

__kernel void myadd_kernel0(__global float* restrict C, __global float* restrict A, __global float* restrict B, int n) {
    #pragma unroll UNROLL
    for (int i = 0; i < n; ++i) C[i] = A[i] + B[i];
}
