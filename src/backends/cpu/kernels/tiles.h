/* Stamping out a product's tiles. A tile function does `count` tiles of one height and width. */
#ifndef PNN_KERNELS_TILES_H
#define PNN_KERNELS_TILES_H

#include "backends/cpu/kernels/kernel.h"

enum { MAX_TILE_ROWS = 8, MAX_TILE_VECTORS = 3 };

/* One panel of a product. */
typedef struct gemm_panel {
    const pnn_gemm *gemm;
    const void *weights;
    size_t first_channel;
    size_t channels;
    int32_t *sums; /* For 8-bit: two vectors a row. */
} gemm_panel;

typedef void tiles_function(const gemm_panel *panel, size_t row, size_t count);

/* Each includer defines `tile`, with constant sizes. Heights that the instruction set has no
 * registers for are never called, and compile to nothing. */
#define DEFINE_TILES(rows, vectors)                                                                \
    static void tiles_##rows##_by_##vectors(const gemm_panel *panel, size_t row, size_t count) {   \
        if ((rows) > ((vectors) == 3 ? WIDE_TILE_ROWS : TILE_ROWS)) return;                        \
        for (; count > 0; count--, row += (rows)) tile(panel, row, rows, vectors);                 \
    }
#define LIST_TILES(rows, vectors) tiles_##rows##_by_##vectors,
#define EACH_HEIGHT(X, vectors)                                                                    \
    X(1, vectors)                                                                                  \
    X(2, vectors)                                                                                  \
    X(3, vectors) X(4, vectors) X(5, vectors) X(6, vectors) X(7, vectors) X(8, vectors)

/* A short tile waits on its few sums, so the rows are shared evenly: 13 is 5 + 4 + 4. */
PNN_INLINE void run_tiles(tiles_function *const by_height[MAX_TILE_ROWS], size_t most_rows,
                          const gemm_panel *panel) {
    size_t rows = panel->gemm->rows;
    size_t count = pnn_divide_up(rows, most_rows);
    size_t height = most_rows;
    while ((height - 1) * count >= rows) height--;
    size_t shorter = height * count - rows;
    by_height[height - 1](panel, 0, count - shorter);
    if (shorter) by_height[height - 2](panel, height * (count - shorter), shorter);
}

#endif
