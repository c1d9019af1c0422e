/* Stamping out a product's tiles. A tile function does `count` tiles of one height and width. */
#ifndef PNN_KERNELS_TILES_H
#define PNN_KERNELS_TILES_H

#include "backends/cpu/kernels/fetching.h"

enum { MAX_TILE_ROWS = 8, MAX_PANEL_VECTORS = 3, MAX_TILE_VECTORS = 8 };

/* One panel of a product, or for a flat tile several whole ones. */
typedef struct gemm_panel {
    const pnn_gemm *gemm;
    const void *weights;
    size_t bytes; /* From one panel to the next. */
    fetching fetching;
    size_t first_channel;
    size_t channels;
    int32_t *sums;         /* For integers: two vectors a row, or as many as a flat tile has. */
    const int32_t *totals; /* For quads with zero points: of each row's inputs. */
    const void *spills;    /* For quads that saturate. */
    bool is_plain; /* For floats: whole vectors, with at most a residual and a clamp to follow. */
    bool adds_residual;
    bounding bounding;
} gemm_panel;

PNN_INLINE fetcher next_panel_fetcher(const gemm_panel *panel, size_t row, const int rows) {
    return fetcher_of(panel->fetching, (uintptr_t)panel->weights + panel->bytes, row, rows);
}

typedef void tiles_function(const gemm_panel *panel, size_t row, size_t count);

/* `tile` is inlined with constant sizes. Heights that the instruction set has no registers for are
 * never called, and compile to nothing. */
#define DEFINE_TILES(tile, rows, vectors)                                                          \
    static void tile##s_##rows##_by_##vectors(const gemm_panel *panel, size_t row, size_t count) { \
        if ((rows) > TILE_ROWS - ((vectors) == 3) * (TILE_ROWS - WIDE_TILE_ROWS)) return;          \
        for (; count > 0; count--, row += (rows)) tile(panel, row, rows, vectors);                 \
    }
#define LIST_TILES(tile, rows, vectors) tile##s_##rows##_by_##vectors,

/* clang-format off */
#define EACH_HEIGHT(X, tile, vectors)                                                              \
    X(tile, 1, vectors) X(tile, 2, vectors) X(tile, 3, vectors) X(tile, 4, vectors)                \
    X(tile, 5, vectors) X(tile, 6, vectors) X(tile, 7, vectors) X(tile, 8, vectors)
#define EACH_FLAT_SIZE(X, tile) X(tile, 1, 8) X(tile, 1, 4) X(tile, 2, 4)
/* clang-format on */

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

/* A product of one or two rows keeps enough sums in flight only in a flat tile, across several
 * panels. Runs the widest that fits in `room` channels and sets the panel's, if any does. */
PNN_INLINE bool run_flat_tile(tiles_function *const flat[3], size_t room, gemm_panel *panel) {
    size_t rows = panel->gemm->rows;
    if (rows > 2 || room < 4 * VECTOR) return false;
    bool is_widest = rows == 1 && room >= 8 * VECTOR;
    panel->channels = (is_widest ? 8 : 4) * VECTOR;
    flat[is_widest ? 0 : rows](panel, 0, 1);
    return true;
}

/* Where a tile's vector `v` finds its weights, given the first's, which take `bytes`. */
PNN_INLINE const void *weights_of_vector(const char *weights, size_t panel_bytes, size_t bytes,
                                         const int v, const int vectors) {
    if (vectors <= MAX_PANEL_VECTORS) return weights + v * bytes;
    return weights + v / 2 * panel_bytes + v % 2 * bytes;
}

#endif
