/* The steps and kernels for src/ops/reduction/. */
#ifndef PNN_CPU_FAMILIES_REDUCTION_H
#define PNN_CPU_FAMILIES_REDUCTION_H

#include "backends/cpu/families/common.h"
#include "ops/fixed_point.h"
#include "ops/reduction/resize.h"
#include "ops/window.h"

/* Some channels of one output row of a pool. */
typedef struct pnn_pooling {
    const void *input; /* The first row of the window that is inside the image. */
    size_t rows;
    pnn_window_axis x;
    size_t channels;
    size_t pixel_stride;
    size_t row_stride;
    void *output;
    bool averages;
    pnn_bounds bounds;
    pnn_byte_input byte_input; /* Giving stored values. */
    pnn_range range;
} pnn_pooling;

#define PNN_MAX_BYTE_POOL (1 << 23)

/* The mean of `count` 8-bit rows. */
typedef struct pnn_byte_mean {
    const uint8_t *input;
    size_t count;
    size_t stride;
    size_t channels;
    uint8_t *output;
    pnn_byte_input byte_input;
    pnn_multiplier multiplier;
    pnn_byte_output byte_output;
} pnn_byte_mean;

/* One output row of a bilinear resize, from the two rows that `y` chose. */
typedef struct pnn_resizing {
    const void *lower;
    const void *upper;
    float y_weight;
    const pnn_resize_tap *columns;
    size_t width;
    size_t channels;
    void *output;
    pnn_type type;
} pnn_resizing;

typedef struct pnn_softmax {
    size_t length;
    float beta;
    const int32_t *exponentials;
    pnn_byte_input byte_input;
    pnn_byte_output byte_output;
} pnn_softmax;

/* clang-format off */
#define PNN_REDUCTION_KERNELS(X)                                                                   \
    X(pool_floats, (const pnn_pooling *row))                                                       \
    X(pool_bytes, (const pnn_pooling *row))                                                        \
    X(mean_bytes, (const pnn_byte_mean *mean))                                                     \
    X(resize, (const pnn_resizing *row))                                                           \
    X(softmax_floats, (const pnn_softmax *softmax, const float *input, float *output))             \
    X(softmax_bytes, (const pnn_softmax *softmax, const uint8_t *input, uint8_t *output))

#define PNN_REDUCTION_STEPS(X) X(mean) X(pool) X(resize) X(softmax)
/* clang-format on */

#endif
