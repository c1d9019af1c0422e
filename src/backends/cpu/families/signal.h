/* The steps and kernels for src/ops/signal/. */
#ifndef PNN_CPU_FAMILIES_SIGNAL_H
#define PNN_CPU_FAMILIES_SIGNAL_H

#include "backends/cpu/families/common.h"
#include "ops/signal/fourier.h"

typedef struct pnn_root {
    float real;
    float imaginary;
} pnn_root;

/* A fast transform of half as many lines as a vector has lanes. */
typedef struct pnn_fft {
    pnn_fourier_lines lines;
    /* Each two reals are taken as one complex number, and the bins are untangled afterwards. */
    bool is_paired;
    size_t points;         /* Of the complex transform: the length, or half of it. */
    uint32_t radices[32];  /* Of the passes, in order. They multiply to `points`; then comes 0. */
    const uint32_t *order; /* Where each point must lie before the first pass. */
    const pnn_root *roots; /* exp(-2 pi i k / length), for each k below the length. */
} pnn_fft;

/* clang-format off */
#define PNN_SIGNAL_KERNELS(X)                                                                      \
    /* Lines may repeat. The scratch is a vector for each point, and the largest radix's worth. */ \
    X(fft, (const pnn_fft *fft, const float *const *inputs, float *const *outputs, void *scratch)) \
    X(complex_abs, (const float *input, float *output, size_t count))

#define PNN_SIGNAL_STEPS(X) X(complex_abs) X(fourier)
/* clang-format on */

#endif
