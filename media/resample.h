/* Resizes a band of rows: down the columns, and then, once transposed, down the columns again.
 *
 * libyuv's scalers allocate on every call, skip pixels unless both sides shrink alike, and darken
 * large boxes, so only the transposing is libyuv's. */
#ifndef PINNACE_MEDIA_RESAMPLE_H
#define PINNACE_MEDIA_RESAMPLE_H

#include <stddef.h>
#include <stdint.h>

enum { BAND_ROWS = 32 };

/* Which samples make up each of a line's results. A result's weights add up to 256. */
typedef struct pnn_filter {
    struct pnn_taps {
        int32_t first;
        int32_t count;
        const uint16_t *weights;
    } *taps;
    uint16_t *weights;
} pnn_filter;

/* The most weights that a filter from `samples` to `results` can need. */
static inline size_t pnn_most_weights(int samples, int results) {
    return (size_t)samples + 3 * (size_t)results;
}

/* Spreads `results` evenly between two coordinates in a line of `samples`. */
void pnn_filter_set(const pnn_filter *filter, int samples, double from, double to, int results);

/* Writes rows of `length` bytes, `length` apart, for `count` results. `sums` has room for a row. */
void pnn_resample_rows(const struct pnn_taps *taps, int count, const uint8_t *plane, size_t stride,
                       size_t length, uint16_t *sums, uint8_t *rows);

/* The same for lines of BAND_ROWS bytes. Sample 0 would be at `origin` in `lines`. */
void pnn_resample_lines(const struct pnn_taps *taps, int count, const uint8_t *lines,
                        ptrdiff_t origin, size_t stride, uint8_t *results);

/* Stretches video's limited range to that of 0 to 255. */
void pnn_expand_range(uint8_t *samples, size_t count, int is_chroma);

#endif
