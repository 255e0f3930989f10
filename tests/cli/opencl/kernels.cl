// Kernels that run both on the twin and on PoCL.

#ifndef UNROLL
#define UNROLL 1
#endif

__kernel void saxpy(__global float* restrict y, __global const float* restrict x, float a, int n) {
    #pragma unroll UNROLL
    for (int i = 0; i < n; ++i) y[i] = a * x[i] + y[i];
}

__kernel void sum(__global float* restrict out, __global const float* restrict x, int n) {
    float total = 0;
    for (int i = 0; i < n; ++i) total += x[i];
    out[0] = total;
}

// Intel's way around the adder's latency.
__kernel void shifted_sum(__global float* restrict out, __global const float* restrict x, int n) {
    float parts[9] = {0};
    for (int i = 0; i < n; ++i) {
        parts[8] = parts[0] + x[i];
        #pragma unroll 8
        for (int j = 0; j < 8; ++j) parts[j] = parts[j + 1];
    }
    float total = 0;
    #pragma unroll
    for (int j = 0; j < 8; ++j) total += parts[j];
    out[0] = total;
}

float around(__global const float* at, int width) { return at[-1] + at[1] + at[-width] + at[width]; }

__kernel void stencil(__global float* restrict out, __global const float* restrict in, int width, int height) {
    for (int y = 1; y < height - 1; ++y)
        for (int x = 1; x < width - 1; ++x) out[y * width + x] = 0.25f * around(in + y * width + x, width);
}

__kernel void scan(__global float* restrict x, int n) {
    for (int i = 1; i < n; ++i) x[i] += x[i - 1];
}

__kernel void add_halves(__global float* restrict x, int n) {
    #pragma ivdep
    for (int i = 0; i < n / 2; ++i) x[i] = x[i + n / 2] * 2;
}

__kernel void paced(__global float* restrict x, int n) {
    #pragma ii 3
    for (int i = 0; i < n; ++i) x[i] = i;
}

__kernel void gather(__global float* restrict out, __global const float* restrict x, int n, int stride) {
    #pragma unroll 16
    for (int i = 0; i < n; ++i) out[i] = x[i * stride];
}

typedef struct {
    float scale;
    int shift;
} Map;

__kernel void maths(__global float* out, __global const float* x, Map map, float4 bias) {
    const size_t i = get_global_id(0);
    const float4 v = vload4(i, x);
    float whole;
    const float rest = fract(v.x * 3, &whole);
    vstore4(clamp(sin(v) * map.scale + exp(v), 0.5f, 3.0f) + bias + convert_float4((int4)(map.shift)) + rest, i, out);
}

__attribute__((reqd_work_group_size(64, 1, 1))) __attribute__((num_simd_work_items(2 * 2)))
__kernel void wide(__global float* restrict x) { x[get_global_id(0)] *= 2; }

__kernel void group_sum(__global float* out, __global const float* x, __local float* part) {
    const size_t me = get_local_id(0);
    part[me] = x[get_global_id(0)];
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step) part[me] += part[me + step];
    }
    if (me == 0) out[get_group_id(0)] = part[0];
}

__kernel void transpose(__global float* out, __global const float* in) {
    __local float tile[8][8];
    const size_t x = get_local_id(0), y = get_local_id(1), n = get_global_size(0);
    tile[y][x] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * 8 + y) * n + get_group_id(1) * 8 + x] = tile[x][y];
}

__kernel void histogram(__global int* bins, __global const float* x) {
    __local float staged[16];
    event_t copied = async_work_group_copy(staged, x + 16 * get_group_id(0), 16, 0);
    wait_group_events(1, &copied);
    atomic_inc(&bins[(int)(staged[15 - get_local_id(0)] * 8)]);
}
