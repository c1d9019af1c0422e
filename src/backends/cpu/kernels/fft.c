/* A mixed-radix transform by decimation in time. A vector holds the same point of several lines,
 * each as its real and imaginary parts, so every pass is whole vectors whatever its span. */
#include "backends/cpu/kernels/kernel.h"

enum { LINES = LANES / 2 };

/* Each line's two floats as one element. */
typedef double vpoints __attribute__((vector_size(LANES * 4)));

/* A root, ready to multiply by. */
typedef struct twiddle {
    vfloat straight;
    vfloat crossed;
} twiddle;

PNN_INLINE vfloat splat_parts(float real, float imaginary) {
    vfloat x = {0};
    UNROLL
    for (int i = 0; i < LANES; i++) x[i] = i % 2 ? imaginary : real;
    return x;
}

PNN_INLINE vfloat swap_parts(vfloat x) {
    vfloat swapped = x;
    UNROLL
    for (int i = 0; i < LANES; i++) swapped[i] = x[i ^ 1];
    return swapped;
}

PNN_INLINE vfloat conjugate(vfloat x) { return (vfloat)((vint)x ^ (vint)splat_parts(0, -0.0F)); }
PNN_INLINE vfloat times_minus_i(vfloat x) { return conjugate(swap_parts(x)); }

PNN_INLINE twiddle twiddle_of(pnn_root root) {
    return (twiddle){splat_float(root.real), splat_float(root.imaginary) * splat_parts(-1, 1)};
}

PNN_INLINE vfloat turn(vfloat x, twiddle by) {
    return multiply_add(swap_parts(x), by.crossed, x * by.straight);
}

PNN_INLINE vfloat load_points(const float *const *lines, size_t offset) {
    vpoints x = {0};
    UNROLL
    for (int i = 0; i < LINES; i++) {
        double point;
        memcpy(&point, lines[i] + offset, sizeof point);
        x[i] = point;
    }
    return (vfloat)x;
}

PNN_INLINE vfloat load_reals(const float *const *lines, size_t offset) {
    vfloat x = {0};
    UNROLL
    for (size_t i = 0; i < LINES; i++) x[2 * i] = lines[i][offset];
    return x;
}

PNN_INLINE void store_points(float *const *lines, size_t offset, vfloat x) {
    UNROLL
    for (int i = 0; i < LINES; i++) {
        double point = ((vpoints)x)[i];
        memcpy(lines[i] + offset, &point, sizeof point);
    }
}

/* An inverse transform is a forward one between two conjugations. */
PNN_INLINE void load_lines(const pnn_fft *fft, const float *const *inputs, vfloat *points) {
    const uint32_t *order = fft->order;
    size_t given = pnn_min(fft->lines.given, fft->lines.length), stride = fft->lines.stride;
    size_t i = 0;
    if (fft->is_paired) {
        for (; i < given / 2; i++) points[order[i]] = load_points(inputs, 2 * i);
        if (given % 2) points[order[i++]] = load_reals(inputs, given - 1);
    } else if (fft->lines.is_real) {
        for (; i < given; i++) points[order[i]] = load_reals(inputs, i * stride);
    } else {
        vfloat signs = splat_parts(1, fft->lines.is_inverse ? -1 : 1);
        for (; i < given; i++) points[order[i]] = load_points(inputs, 2 * i * stride) * signs;
    }
    for (; i < fft->points; i++) points[order[i]] = splat_float(0);
}

/* Each pass joins `radix` neighbouring transforms of `span` points. Root `step` turns by one point
 * of the result. */

static void pass_of_2(const pnn_fft *fft, vfloat *points, size_t span, size_t step) {
    const vfloat *end = points + fft->points;
    for (size_t j = 0; j < span; j++) {
        twiddle once = twiddle_of(fft->roots[j * step]);
        for (vfloat *x = points; x < end; x += 2 * span) {
            vfloat a = x[j], b = turn(x[j + span], once);
            x[j] = a + b;
            x[j + span] = a - b;
        }
    }
}

PNN_INLINE void join_4(vfloat *x, size_t span, vfloat a, vfloat b, vfloat c, vfloat d) {
    vfloat odd = times_minus_i(b - d);
    x[0] = (a + c) + (b + d);
    x[span] = (a - c) + odd;
    x[2 * span] = (a + c) - (b + d);
    x[3 * span] = (a - c) - odd;
}

static void pass_of_4(const pnn_fft *fft, vfloat *points, size_t span, size_t step) {
    size_t count = fft->points;
    for (size_t i = 0; i < count; i += 4 * span) {
        vfloat *x = points + i;
        join_4(x, span, x[0], x[span], x[2 * span], x[3 * span]);
    }
    for (size_t j = 1; j < span; j++) {
        twiddle once = twiddle_of(fft->roots[j * step]);
        twiddle twice = twiddle_of(fft->roots[2 * j * step]);
        twiddle thrice = twiddle_of(fft->roots[3 * j * step]);
        for (size_t i = j; i < count; i += 4 * span) {
            vfloat *x = points + i;
            join_4(x, span, x[0], turn(x[span], once), turn(x[2 * span], twice),
                   turn(x[3 * span], thrice));
        }
    }
}

/* By the definition, in which terms and bins pair off with their mirror images. */
PNN_INLINE void join_odd(const pnn_fft *fft, vfloat *x, size_t span, size_t radix, size_t root,
                         vfloat *terms) {
    size_t step = fft->lines.length / radix;
    vfloat first = x[0];
    for (size_t i = 1; i <= radix / 2; i++) {
        vfloat a = turn(x[i * span], twiddle_of(fft->roots[i * root]));
        vfloat b = turn(x[(radix - i) * span], twiddle_of(fft->roots[(radix - i) * root]));
        terms[i] = a + b;
        terms[radix - i] = times_minus_i(b - a);
        x[0] += a + b;
    }
    for (size_t bin = 1; bin <= radix / 2; bin++) {
        vfloat even = first, odd = splat_float(0);
        for (size_t i = 1, power = bin; i <= radix / 2; i++) {
            pnn_root factor = fft->roots[power * step];
            even = multiply_add(terms[i], splat_float(factor.real), even);
            odd = multiply_add(terms[radix - i], splat_float(factor.imaginary), odd);
            power = power + bin < radix ? power + bin : power + bin - radix;
        }
        x[bin * span] = even + odd;
        x[(radix - bin) * span] = even - odd;
    }
}

static void odd_pass(const pnn_fft *fft, vfloat *points, size_t span, size_t step, size_t radix) {
    for (size_t first = 0; first < fft->points; first += radix * span)
        for (size_t j = 0; j < span; j++)
            join_odd(fft, points + first + j, span, radix, j * step, points + fft->points);
}

/* A point and its mirror image give the spectra of the even and the odd samples, and those give
 * two bins. */
PNN_INLINE void store_untangled(const pnn_fft *fft, const vfloat *points, float *const *outputs,
                                vfloat scales) {
    size_t count = fft->points;
    const pnn_root *roots = fft->roots;
    vfloat halves = scales * 0.5F;
    for (size_t i = 0; i <= count / 2; i++) {
        vfloat point = points[i], mirror = conjugate(points[i ? count - i : 0]);
        vfloat even = point + mirror;
        vfloat odd = turn(times_minus_i(point - mirror), twiddle_of(roots[i]));
        store_points(outputs, 2 * i, (even + odd) * halves);
        store_points(outputs, 2 * (count - i), (even - odd) * conjugate(halves));
    }
}

void KERNEL(fft)(const pnn_fft *fft, const float *const *inputs, float *const *outputs,
                 void *scratch) {
    /* Copies that no store can change stay in registers. */
    const float *sources[LINES];
    float *targets[LINES];
    memcpy(sources, inputs, sizeof sources);
    memcpy(targets, outputs, sizeof targets);
    pnn_fourier_lines lines = fft->lines;
    vfloat *points = scratch;
    load_lines(fft, sources, points);

    size_t span = 1;
    for (const uint32_t *radix = fft->radices; *radix; span *= *radix++) {
        size_t step = lines.length / (span * *radix);
        if (*radix == 4)
            pass_of_4(fft, points, span, step);
        else if (*radix == 2)
            pass_of_2(fft, points, span, step);
        else
            odd_pass(fft, points, span, step, *radix);
    }

    vfloat scales = lines.is_inverse ? splat_parts(1, -1) / (float)lines.length : splat_float(1);
    if (fft->is_paired) {
        store_untangled(fft, points, targets, scales);
    } else {
        for (size_t i = 0; i < lines.bins; i++)
            store_points(targets, 2 * i * lines.stride, points[i] * scales);
    }
}
