__kernel void put(__global int* target, int at) { target[at] = 7; }

__kernel void pick(__global int* target, int at) {
    int table[4] = {1, 2, 3, 4};
    target[0] = table[at];
}

__kernel void swap(__global int* first, __global int* second, int rounds) {
    __global int *from = first, *to = second;
    for (int round = 0; round < rounds; ++round) {
        to[round] = from[0] / from[1];
        __global int* other = from;
        from = to, to = other;
    }
}

__kernel void wild(__global int* target, int at) { *(__global volatile int*)(size_t)at = 1; }

__kernel void endless(__global volatile int* target, int at) {
    while (target[0] != at) continue;
}

__kernel void diverge(__global int* target, int at) {
    if (get_local_id(0) == at) barrier(CLK_LOCAL_MEM_FENCE);
}

// It shifts one element too many.
__kernel void shift(__global int* target, int at) {
    int taps[4] = {at, 2, 3, 4};
#pragma unroll
    for (int tap = 0; tap < 4; ++tap) taps[tap] = taps[tap + 1];
    target[0] = taps[0];
}

__kernel void divide(__global int* target, int at) {
    const int2 quotients = (int2)(INT_MIN, 6) / at;
    target[0] = quotients.x, target[1] = quotients.y, target[2] = INT_MIN % at;
}
