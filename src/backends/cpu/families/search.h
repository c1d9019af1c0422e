/* The steps and kernels for src/ops/search/. */
#ifndef PNN_CPU_FAMILIES_SEARCH_H
#define PNN_CPU_FAMILIES_SEARCH_H

#include "backends/cpu/families/common.h"

/* The largest real value in each row of float32 or 8-bit elements. NaN counts as the lowest. */
typedef struct pnn_row_peaks {
    const void *input;
    size_t rows;
    size_t length;
    size_t stride;
    pnn_byte_input byte_input;
    float scale;
    float *peaks;
} pnn_row_peaks;

/* clang-format off */
#define PNN_SEARCH_KERNELS(X)                                                                      \
    X(row_peaks_floats, (const pnn_row_peaks *rows))                                               \
    X(row_peaks_bytes, (const pnn_row_peaks *rows))                                                \
    /* Each advances `next` to the first element that is above the one at `bar`, or to `end`. Every \
     * comparison with NaN counts as above. */                                                     \
    X(skip_low_floats, (const float *row, size_t bar, size_t *next, size_t end))                   \
    X(skip_low_bytes, (const uint8_t *row, uint8_t flip, size_t bar, size_t *next, size_t end))

#define PNN_SEARCH_STEPS(X) X(detect_boxes) X(top_k)
/* clang-format on */

#endif
