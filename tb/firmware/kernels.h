#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "arithmetic.h"

// The operators. Images are [height][width][channels].

struct image {
    int height, width, channels;
};

/// How a kernel or a pool moves over an image.
struct window {
    struct image in, out;
    int height, width;
    int stride_y, stride_x;
    int dilation_y, dilation_x;
    int pad_top, pad_left;
    int zero;  ///< the input value that stands for 0
};

/// The size at which an accelerator runs, and where in its result the layer's output begins.
struct job {
    int height, width;
    int first_y, first_x;
};

/// Four dimensions, and where the input lies in the output.
struct padding {
    int in[4], out[4], before[4];
};

INLINE bool is_inside(const struct image* image, int y, int x) {
    return (unsigned)y < (unsigned)image->height && (unsigned)x < (unsigned)image->width;
}

INLINE bool is_all_inside(const struct window* w, int top, int left) {
    return top >= 0 && top + (w->height - 1) * w->dilation_y < w->in.height && left >= 0 &&
           left + (w->width - 1) * w->dilation_x < w->in.width;
}

INLINE int pixel_at(const struct image* image, int y, int x) { return (y * image->width + x) * image->channels; }

#define TYPED(name) name##_int8
#define VALUE int8_t
#define SUM int32_t
#include "typed_kernels.h"

#define TYPED(name) name##_float
#define VALUE float
#define SUM float
#include "typed_kernels.h"

/// How an input of an int8 addition gets to the scale that both share.
struct addend {
    int32_t zero, gain;
    struct factor factor;
};

/// `b` has `size` values, and is repeated to match `a`.
INLINE void add_int8(int repeats, int size, const int8_t* a, const int8_t* b, const struct addend addends[2],
                     const struct stage_int8* stage, int8_t* out) {
    for (int repeat = 0; repeat < repeats; ++repeat) {
        for (int i = 0; i < size; ++i) {
            const int32_t first = rescale((*a++ - addends[0].zero) * addends[0].gain, addends[0].factor);
            const int32_t second = rescale((b[i] - addends[1].zero) * addends[1].gain, addends[1].factor);
            *out++ = finish_int8(stage, first + second, 0);
        }
    }
}

INLINE void add_float(int repeats, int size, const float* a, const float* b, const struct stage_float* stage,
                      float* out) {
    for (int repeat = 0; repeat < repeats; ++repeat) {
        for (int i = 0; i < size; ++i) *out++ = clamp_float(stage, *a++ + b[i]);
    }
}

INLINE void quantize(int size, const float* in, struct quantization to, int8_t* out) {
    for (int i = 0; i < size; ++i) out[i] = from_real_int8(in[i], to);
}

INLINE void dequantize(int size, const int8_t* in, struct quantization from, float* out) {
    for (int i = 0; i < size; ++i) out[i] = (float)(in[i] - from.zero) * from.scale;
}
