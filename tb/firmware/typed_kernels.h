// The kernels that are the same for int8 and float. kernels.h includes this file once for each, with the type of a
// VALUE, that of a SUM, and TYPED to tell the names apart.
//
// No int8 kernel with weights subtracts the input's zero point: its share of the sum is already in the bias.

#define STAGE const struct TYPED(stage)

/// Weights are [units][depth]. Four units at a time share each load of the input.
INLINE void TYPED(dense)(int depth, int units, const VALUE* in, const VALUE* weights, STAGE* stage, VALUE* out) {
    const int in_fours = units - units % 4;
    for (int unit = 0; unit < in_fours; unit += 4) {
        const VALUE* row = weights + unit * depth;
        SUM a = 0, b = 0, c = 0, d = 0;
        for (int i = 0; i < depth; ++i) {
            a += in[i] * row[i];
            b += in[i] * row[i + depth];
            c += in[i] * row[i + 2 * depth];
            d += in[i] * row[i + 3 * depth];
        }
        out[unit] = TYPED(finish)(stage, a, unit);
        out[unit + 1] = TYPED(finish)(stage, b, unit + 1);
        out[unit + 2] = TYPED(finish)(stage, c, unit + 2);
        out[unit + 3] = TYPED(finish)(stage, d, unit + 3);
    }
    for (int unit = in_fours; unit < units; ++unit) {
        SUM sum = 0;
        for (int i = 0; i < depth; ++i) sum += in[i] * weights[unit * depth + i];
        out[unit] = TYPED(finish)(stage, sum, unit);
    }
}

INLINE void TYPED(fully_connected)(int rows, int depth, int units, const VALUE* in, const VALUE* weights, STAGE* stage,
                                   VALUE* out) {
    for (int row = 0; row < rows; ++row)
        TYPED(dense)(depth, units, in + row * depth, weights, stage, out + row * units);
}

/// Copies what a window covers to [channels][height][width].
INLINE void TYPED(gather)(const struct window* w, const VALUE* in, int top, int left, VALUE* patch) {
    const int taps = w->height * w->width;
    for (int r = 0; r < w->height; ++r) {
        for (int s = 0; s < w->width; ++s, ++patch) {
            const int y = top + r * w->dilation_y, x = left + s * w->dilation_x;
            if (is_inside(&w->in, y, x)) {
                const VALUE* pixel = in + pixel_at(&w->in, y, x);
                for (int c = 0; c < w->in.channels; ++c) patch[c * taps] = pixel[c];
            } else {
                for (int c = 0; c < w->in.channels; ++c) patch[c * taps] = w->zero;
            }
        }
    }
}

/// Weights are [out channels][in channels][height][width], as for the accelerators. The sums thus run in Vanilla's
/// order, and float results do not depend on where they were computed.
INLINE void TYPED(conv_2d)(const struct window* w, const VALUE* in, const VALUE* weights, STAGE* stage, VALUE* patch,
                           VALUE* out) {
    const int depth = w->in.channels * w->height * w->width;
    for (int y = 0; y < w->out.height; ++y) {
        for (int x = 0; x < w->out.width; ++x, out += w->out.channels) {
            const int top = y * w->stride_y - w->pad_top, left = x * w->stride_x - w->pad_left;
            const bool is_one_pixel = w->height == 1 && w->width == 1;
            if (!is_one_pixel) TYPED(gather)(w, in, top, left, patch);
            const VALUE* covered = is_one_pixel ? in + pixel_at(&w->in, top, left) : patch;
            TYPED(dense)(depth, w->out.channels, covered, weights, stage, out);
        }
    }
}

/// Lays an image out for an accelerator: [channels][height][width], at the job's size.
INLINE void TYPED(to_planes)(const struct window* w, const struct job* job, const VALUE* in, VALUE* planes) {
    for (int c = 0; c < w->in.channels; ++c) {
        for (int y = 0; y < job->height; ++y) {
            const int filled = y < w->in.height ? w->in.width : 0;
            for (int x = 0; x < filled; ++x) *planes++ = in[pixel_at(&w->in, y, x) + c];
            for (int x = filled; x < job->width; ++x) *planes++ = w->zero;
        }
    }
}

/// Crops an accelerator's sums, and turns them into the output image.
INLINE void TYPED(from_planes)(const struct window* w, const struct job* job, const SUM* sums, STAGE* stage,
                               VALUE* restrict out) {
    for (int c = 0; c < w->out.channels; ++c) {
        for (int y = 0; y < w->out.height; ++y) {
            const SUM* row = sums + (c * job->height + job->first_y + y) * job->width + job->first_x;
            for (int x = 0; x < w->out.width; ++x) out[pixel_at(&w->out, y, x) + c] = TYPED(finish)(stage, row[x], c);
        }
    }
}

INLINE void TYPED(depthwise_pixel)(const struct window* w, const VALUE* in, const VALUE* weights, STAGE* stage, int top,
                                   int left, bool all_inside, VALUE* out) {
    const int multiplier = w->out.channels / w->in.channels;
    for (int c = 0; c < w->out.channels; ++c) {
        SUM sum = 0;
        for (int r = 0; r < w->height; ++r) {
            for (int s = 0; s < w->width; ++s) {
                const int y = top + r * w->dilation_y, x = left + s * w->dilation_x;
                const bool inside = all_inside || is_inside(&w->in, y, x);
                const SUM value = inside ? in[pixel_at(&w->in, y, x) + c / multiplier] : w->zero;
                sum += value * weights[(r * w->width + s) * w->out.channels + c];
            }
        }
        out[c] = TYPED(finish)(stage, sum, c);
    }
}

/// Weights are [height][width][out channels].
INLINE void TYPED(depthwise_conv_2d)(const struct window* w, const VALUE* in, const VALUE* weights, STAGE* stage,
                                     VALUE* out) {
    for (int y = 0; y < w->out.height; ++y) {
        for (int x = 0; x < w->out.width; ++x, out += w->out.channels) {
            const int top = y * w->stride_y - w->pad_top, left = x * w->stride_x - w->pad_left;
            // Two copies, so that the common one has no checks.
            if (is_all_inside(w, top, left)) {
                TYPED(depthwise_pixel)(w, in, weights, stage, top, left, true, out);
            } else {
                TYPED(depthwise_pixel)(w, in, weights, stage, top, left, false, out);
            }
        }
    }
}

/// The average or the maximum of one channel, over a rectangle that begins at `first`.
INLINE SUM TYPED(pool_area)(const struct image* image, const VALUE* first, int rows, int columns, bool average) {
    SUM result = average ? 0 : *first;
    for (int y = 0; y < rows; ++y) {
        for (int x = 0; x < columns; ++x) {
            const SUM value = first[pixel_at(image, y, x)];
            result = average ? result + value : value > result ? value : result;
        }
    }
    return average ? TYPED(average)(result, rows * columns) : result;
}

/// Padding counts for neither the average nor the maximum.
INLINE void TYPED(pool_2d)(const struct window* w, bool average, const VALUE* in, STAGE* stage, VALUE* out) {
    for (int y = 0; y < w->out.height; ++y) {
        for (int x = 0; x < w->out.width; ++x) {
            const int top = y * w->stride_y - w->pad_top, left = x * w->stride_x - w->pad_left;
            const int rows = lesser(top + w->height, w->in.height) - greater(top, 0);
            const int columns = lesser(left + w->width, w->in.width) - greater(left, 0);
            const VALUE* first = in + pixel_at(&w->in, greater(top, 0), greater(left, 0));
            for (int c = 0; c < w->in.channels; ++c) {
                *out++ = TYPED(clamp)(stage, TYPED(pool_area)(&w->in, first + c, rows, columns, average));
            }
        }
    }
}

/// `gain` is beta times the input's scale.
INLINE void TYPED(softmax)(int rows, int size, const VALUE* in, float gain, struct quantization to, VALUE* out) {
    for (int row = 0; row < rows; ++row, in += size) {
        SUM largest = in[0];
        for (int i = 1; i < size; ++i) largest = in[i] > largest ? in[i] : largest;
        float total = 0;
        for (int i = 0; i < size; ++i) total += exponential((in[i] - largest) * gain);
        for (int i = 0; i < size; ++i) *out++ = TYPED(from_real)(exponential((in[i] - largest) * gain) / total, to);
    }
}

/// Sums [outer][count][inner] over the middle, and multiplies by `gain`. With a count of 1, this is an activation or a
/// change of scale.
INLINE void TYPED(reduce)(int outer, int count, int inner, const VALUE* in, SUM zero, SUM gain, STAGE* stage,
                          VALUE* out) {
    for (int o = 0; o < outer; ++o, in += count * inner) {
        for (int i = 0; i < inner; ++i) {
            SUM sum = in[i] - zero;
            for (int n = 1; n < count; ++n) sum += in[n * inner + i] - zero;
            *out++ = TYPED(finish)(stage, sum * gain, 0);
        }
    }
}

INLINE void TYPED(pad)(const struct padding* p, const VALUE* in, VALUE zero, VALUE* out) {
    for (int i = 0; i < p->out[0] * p->out[1] * p->out[2] * p->out[3]; ++i) out[i] = zero;
    for (int n = p->before[0]; n < p->before[0] + p->in[0]; ++n) {
        for (int y = p->before[1]; y < p->before[1] + p->in[1]; ++y) {
            for (int x = p->before[2]; x < p->before[2] + p->in[2]; ++x) {
                VALUE* pixel = out + ((n * p->out[1] + y) * p->out[2] + x) * p->out[3] + p->before[3];
                for (int c = 0; c < p->in[3]; ++c) pixel[c] = *in++;
            }
        }
    }
}

#undef STAGE
#undef SUM
#undef VALUE
#undef TYPED
