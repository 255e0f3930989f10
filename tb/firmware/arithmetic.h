#pragma once

#include <stdint.h>

// What is done to single values. All of it is inlined into the layers, where the parameters are constants.

#define INLINE static inline __attribute__((always_inline))
#define INFINITY __builtin_inff()

/// The real factor multiplier / 2^shift, with a shift from 1 to 62.
struct factor {
    int32_t multiplier, shift;
};

/// How a sum becomes an output. There may be no bias.
struct stage_int8 {
    const int32_t* bias;
    const struct factor* factors;
    int per_channel;  ///< 1, or 0 if one factor serves all channels
    int32_t zero, min, max;
};

struct stage_float {
    const float* bias;
    float min, max;
};

/// A real number is (q - zero) * scale.
struct quantization {
    float scale;
    int32_t zero;
};

INLINE int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }
INLINE int32_t greater(int32_t a, int32_t b) { return a > b ? a : b; }

/// Rounds once, with halves going up.
INLINE int32_t rescale(int32_t value, struct factor factor) {
    const int64_t product = (int64_t)value * factor.multiplier;
    if (__builtin_expect(factor.shift > 32, 1)) {
        // The low word cannot change the result.
        return (((int32_t)(product >> 32) >> (factor.shift - 33)) + 1) >> 1;
    }
    const int64_t result = ((product >> (factor.shift - 1)) + 1) >> 1;
    const int32_t limit = 1 << 30;
    return result > limit ? limit : result < -limit ? -limit : (int32_t)result;
}

INLINE int8_t clamp_int8(const struct stage_int8* stage, int32_t value) {
    return (int8_t)lesser(greater(value, stage->min), stage->max);
}

INLINE float clamp_float(const struct stage_float* stage, float value) {
    if (stage->min != -INFINITY && value < stage->min) return stage->min;
    if (stage->max != INFINITY && value > stage->max) return stage->max;
    return value;
}

INLINE int8_t finish_int8(const struct stage_int8* stage, int32_t sum, int channel) {
    if (stage->bias) sum += stage->bias[channel];
    return clamp_int8(stage, rescale(sum, stage->factors[channel * stage->per_channel]) + stage->zero);
}

INLINE float finish_float(const struct stage_float* stage, float sum, int channel) {
    return clamp_float(stage, stage->bias ? sum + stage->bias[channel] : sum);
}

/// Halves go away from zero.
INLINE int32_t average_int8(int32_t sum, int count) { return (sum + (sum < 0 ? -count : count) / 2) / count; }
INLINE float average_float(float sum, int count) { return sum / (float)count; }

/// Halves go away from zero here too.
INLINE int8_t from_real_int8(float real, struct quantization to) {
    const float steps = real / to.scale;
    int32_t rounded;
    __asm__("fcvt.w.s %0, %1, rmm" : "=r"(rounded) : "f"(steps));
    return (int8_t)(lesser(greater(rounded, INT8_MIN - to.zero), INT8_MAX - to.zero) + to.zero);
}

INLINE float from_real_float(float real, struct quantization to) {
    (void)to;
    return real;
}

/// e^x for x <= 0, as 2^n * e^rest with a rest so small that a short series will do.
INLINE float exponential(float x) {
    if (!(x > -104)) return x < 0 ? 0 : x;  // too small for a float, or not a number
    const double ln2 = 0.6931471805599453;
    const int n = (int)(x / ln2 - 0.5);
    const double rest = x - n * ln2;
    double series = 1;
    for (int term = 8; term > 0; --term) series = 1 + series * rest * (1.0 / term);
    const union {
        uint64_t bits;
        double value;
    } power = {(uint64_t)(n + 1023) << 52};
    return (float)(series * power.value);
}
