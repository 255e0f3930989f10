// Guests for timing the MCU beside QEMU. GUEST names one of the three functions, and ROUNDS says how often it runs.

#include <stdint.h>

enum { side = 32, channels = 16, count = 4096 };

static uint32_t random_state = 1;

static uint32_t next_random(void) {
    random_state = random_state * 1664525 + 1013904223;
    return random_state >> 8;
}

#define CONVOLVE(input, weights, output, Sum)                                               \
    for (int y = 0; y < side; ++y)                                                          \
        for (int x = 0; x < side; ++x)                                                      \
            for (int o = 0; o < channels; ++o) {                                            \
                Sum sum = 0;                                                                \
                for (int tap = 0; tap < 9; ++tap)                                           \
                    for (int c = 0; c < channels; ++c)                                      \
                        sum += (input)[y + tap / 3][x + tap % 3][c] * (weights)[o][tap][c]; \
                (output)[y][x][o] = sum > 0 ? sum : 0;                                      \
            }

int8_t small_input[side + 2][side + 2][channels], small_weights[channels][9][channels];
int32_t small_output[side][side][channels];

void int8(void) {
    for (unsigned i = 0; i < sizeof small_input; ++i) ((int8_t*)small_input)[i] = next_random();
    for (unsigned i = 0; i < sizeof small_weights; ++i) ((int8_t*)small_weights)[i] = next_random();
    CONVOLVE(small_input, small_weights, small_output, int32_t)
}

float real_input[side + 2][side + 2][channels], real_weights[channels][9][channels], real_output[side][side][channels];

void float32(void) {
    for (unsigned i = 0; i < sizeof real_input / 4; ++i) ((float*)real_input)[i] = next_random() * 1e-7F - 0.8F;
    for (unsigned i = 0; i < sizeof real_weights / 4; ++i) ((float*)real_weights)[i] = next_random() * 1e-7F - 0.8F;
    CONVOLVE(real_input, real_weights, real_output, float)
}

static int is_less(uint32_t a, uint32_t b) { return a < b; }
int (*volatile order)(uint32_t, uint32_t) = is_less;
uint32_t keys[count], found;

static void sort(uint32_t* first, uint32_t* last) {
    if (last - first < 2) return;
    uint32_t* split = first;
    for (uint32_t* key = first; key < last; ++key) {
        if (key < last - 1 && !order(*key, last[-1])) continue;
        const uint32_t smaller = *key;
        *key = *split;
        *split++ = smaller;
    }
    sort(first, split - 1);
    sort(split, last);
}

/// Sorts through a pointer to a function, searches, and follows Collatz sequences: short blocks, and hard to predict.
void branchy(void) {
    for (int i = 0; i < count; ++i) keys[i] = next_random();
    sort(keys, keys + count);
    for (int i = 0; i < count; ++i) {
        const uint32_t wanted = next_random();
        int low = 0;
        for (int high = count; low < high;) {
            const int middle = (low + high) / 2;
            keys[middle] < wanted ? (low = middle + 1) : (high = middle);
        }
        for (uint32_t term = low + 1; term != 1; ++found) term = term % 2 ? 3 * term + 1 : term / 2;
    }
}

void run(void) {
    for (int round = 0; round < ROUNDS; ++round) {
        GUEST();
        __asm__ volatile("" ::: "memory");
    }
}

__attribute__((naked)) void _start(void) {
    __asm__(
        "li sp, 0x80400000\n"
        "li t0, 1 << 13\n"  // the FPU on
        "csrs mstatus, t0\n"
        "call run\n"
        "li a0, 0x18\n"  // exit, by semihosting
        "li a1, 0x20026\n"
        ".balign 16\n"
        ".option push\n"
        ".option norvc\n"
        "slli zero, zero, 31\n"
        "ebreak\n"
        "srai zero, zero, 7\n"
        ".option pop");
}
