#include "resample.h"

#include <math.h>

/* The loops are plain, for the compiler to make vectors of. */
#if defined(__x86_64__) && !defined(PNN_SANITIZED)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

enum { WHOLE = 256 };

/* A result is the mean over a window, which at its least width of one sample is bilinear. The
 * weights are differences of a rounded running total, so they add up however many there are. */
void pnn_filter_set(const pnn_filter *filter, int samples, double from, double to, int results) {
    double step = (to - from) / results, width = fmax(step, 1);
    uint16_t *weights = filter->weights;
    for (int result = 0; result < results; result++) {
        double centre = from + (result + 0.5) * step;
        double start = fmin(fmax(centre - width / 2, 0), fmax(samples - width, 0));
        struct pnn_taps taps = {.first = (int32_t)start, .weights = weights};
        for (int sample = taps.first, done = 0; done < WHOLE; sample++) {
            double covered = sample + 1 < samples ? (sample + 1 - start) / width : 1;
            int total = covered < 1 ? (int)(covered * WHOLE + 0.5) : WHOLE;
            if (total == 0)
                taps.first++;
            else
                weights[taps.count++] = (uint16_t)(total - done);
            done = total;
        }
        weights += taps.count;
        filter->taps[result] = taps;
    }
}

static inline __attribute__((always_inline)) void blend(const struct pnn_taps *taps,
                                                        const uint8_t *restrict from, size_t stride,
                                                        size_t length, uint16_t *restrict sums,
                                                        uint8_t *restrict to) {
    for (size_t i = 0; i < length; i++)
        sums[i] = (uint16_t)(WHOLE / 2 + from[i] * taps->weights[0]);
    for (int tap = 1; tap < taps->count; tap++) {
        uint16_t weight = taps->weights[tap];
        from += stride;
        for (size_t i = 0; i < length; i++) sums[i] += (uint16_t)(from[i] * weight);
    }
    for (size_t i = 0; i < length; i++) to[i] = (uint8_t)(sums[i] / WHOLE);
}

FOR_EACH_PROCESSOR static void blend_rows(const struct pnn_taps *taps, int count,
                                          const uint8_t *plane, size_t stride, size_t length,
                                          uint16_t *sums, uint8_t *rows) {
    for (int row = 0; row < count; row++, rows += length)
        blend(&taps[row], plane + (size_t)taps[row].first * stride, stride, length, sums, rows);
}

FOR_EACH_PROCESSOR static void blend_lines(const struct pnn_taps *taps, int count,
                                           const uint8_t *lines, ptrdiff_t origin, size_t stride,
                                           uint8_t *results) {
    for (int line = 0; line < count; line++, results += BAND_ROWS) {
        uint16_t sums[BAND_ROWS];
        blend(&taps[line], lines + (origin + taps[line].first * (ptrdiff_t)stride), stride,
              BAND_ROWS, sums, results);
    }
}

/* `gain` is in 16384ths. */
FOR_EACH_PROCESSOR static void stretch(uint8_t *samples, size_t count, int16_t from, int16_t gain,
                                       int16_t to) {
    for (size_t i = 0; i < count; i++) {
        int16_t centred = (int16_t)((samples[i] - from) * 64);
        int16_t value = (int16_t)((((int16_t)((centred * gain) >> 16) + 8) >> 4) + to);
        samples[i] = (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
    }
}

/* Only static functions are cloned, so that no resolver is exported. */
void pnn_resample_rows(const struct pnn_taps *taps, int count, const uint8_t *plane, size_t stride,
                       size_t length, uint16_t *sums, uint8_t *rows) {
    blend_rows(taps, count, plane, stride, length, sums, rows);
}

void pnn_resample_lines(const struct pnn_taps *taps, int count, const uint8_t *lines,
                        ptrdiff_t origin, size_t stride, uint8_t *results) {
    blend_lines(taps, count, lines, origin, stride, results);
}

void pnn_expand_range(uint8_t *samples, size_t count, int is_chroma) {
    if (is_chroma)
        stretch(samples, count, 128, 255 * 16384 / 224, 128);
    else
        stretch(samples, count, 16, 255 * 16384 / 219, 0);
}
