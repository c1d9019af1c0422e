/* A panel's first tile would wait for memory while the rest left it idle. So where the weights are
 * large, each tile fetches its share of the next panel, a little with each pass of its inner loop.
 */
#ifndef PNN_KERNELS_FETCHING_H
#define PNN_KERNELS_FETCHING_H

#include "backends/cpu/kernels/kernel.h"

/* Weights that take more than this are unlikely to be in a near cache. */
enum { STREAMED_BYTES = 65536 };

enum { PACE_BITS = 8 };

/* The bytes that fall to each row of a product. Zeros, where nothing is worth fetching. */
typedef struct fetching {
    size_t share;
    size_t pace; /* For each two vectors of weights that it uses, with PACE_BITS of fraction. */
} fetching;

PNN_INLINE fetching fetching_of(const pnn_gemm *gemm, size_t panel_bytes) {
    if (gemm->channels * (panel_bytes / (2 * VECTOR)) <= STREAMED_BYTES) return (fetching){0};
    return (fetching){panel_bytes / gemm->rows,
                      pnn_divide_up(2 * sizeof(vint) << PACE_BITS, gemm->rows)};
}

typedef struct fetcher {
    uintptr_t wanted; /* It may pass the weights, where no pointer may point. */
    size_t pace;
} fetcher;

PNN_INLINE fetcher fetcher_of(fetching each, uintptr_t next_panel, size_t row, const int rows) {
    return (fetcher){next_panel + row * each.share,
                     pnn_divide_up(each.pace * rows, 1 << PACE_BITS)};
}

PNN_INLINE void fetch(fetcher *ahead) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)ahead->wanted, 0, 2);
    ahead->wanted += ahead->pace;
}

#endif
