/* The steps and kernels for src/ops/movement/. */
#ifndef PNN_CPU_FAMILIES_MOVEMENT_H
#define PNN_CPU_FAMILIES_MOVEMENT_H

#include "backends/cpu/families/common.h"

/* Bytes from one row of a grid to the next, and from one column to the next. */
typedef struct pnn_grid_strides {
    ptrdiff_t row;
    ptrdiff_t column;
} pnn_grid_strides;

/* Runs of bytes to copy, of which none is empty. Those that are read may coincide. */
typedef struct pnn_grid {
    size_t rows;
    size_t columns;
    size_t run_bytes;
    pnn_grid_strides from;
    pnn_grid_strides to;
} pnn_grid;

/* Elements of a quantised table that have one scale. */
typedef struct pnn_narrow_row {
    pnn_type type; /* int4, int8 or uint8. */
    const uint8_t *table;
    size_t first;
    size_t length;
    int32_t zero_point;
    float scale;
} pnn_narrow_row;

/* Steps work on about this many bytes at a time, so that they stay in the nearest cache. */
#define PNN_MOVED_AT_ONCE 8192

/* A rough time to move that many runs. */
static inline uint64_t pnn_moving_ns(size_t runs, size_t run_bytes) {
    return runs / 2 + runs * run_bytes / 16;
}

/* clang-format off */
#define PNN_MOVEMENT_KERNELS(X)                                                                    \
    X(copy_grid, (const pnn_grid *grid, const char *from, char *to))                               \
    /* The runs lie that many runs after `from`, and are written one after another. */             \
    X(copy_picked, (const size_t *picks, size_t count, size_t bytes, const char *from, char *to))  \
    X(widen_row, (const pnn_narrow_row *row, float *to))

#define PNN_MOVEMENT_STEPS(X) X(concatenate) X(gather) X(pad) X(update_slice) X(walk)
/* clang-format on */

#endif
