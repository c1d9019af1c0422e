/* The fixed-point arithmetic of quantised softmax and log_softmax. Each element counts by the
 * number of steps that it lies below the largest in its row. */
#ifndef PNN_OPS_SOFTMAX_H
#define PNN_OPS_SOFTMAX_H

#include "ops/fixed_point.h"
#include "ops/rules.h"

/* ---- 8-bit inputs ---- */

/* A row's sum is of its exponentials, each after a rounding shift by this many bits. */
#define PNN_SOFTMAX_SUM_BITS 12

/* For each number of steps. */
typedef struct pnn_softmax_tables {
    int32_t differences[256];  /* With 26 fractional bits. INT32_MIN if too far below to count. */
    int32_t exponentials[256]; /* In Q31. */
} pnn_softmax_tables;

void pnn_softmax_tabulate(const pnn_node *node, pnn_softmax_tables *tables);

/* What takes an exponential to its share of 2^bits. Its exponent may be below -31. */
pnn_multiplier pnn_softmax_reciprocal(uint64_t sum, int bits);

/* With 26 fractional bits. */
int32_t pnn_softmax_logarithm(uint64_t sum);

/* Takes a difference less the logarithm to the centred output of log_softmax, in sixteenths. */
#define PNN_LOG_SOFTMAX_SHIFT (26 - 4)

/* ---- int16 inputs ---- */

/* A curve takes positions from 0 to 65535, and is straight between every 2^7th. Its values are in
 * Q15. */
#define PNN_CURVE_STEP_BITS 7
#define PNN_CURVE_POINTS 513

typedef struct pnn_softmax_curves {
    pnn_multiplier
        multiplier; /* From steps to positions, of which the largest element's is 65535. */
    int16_t exponential[PNN_CURVE_POINTS]; /* exp(x) from -10 to 0. */
    int16_t reciprocal[PNN_CURVE_POINTS];  /* 1 / x from 1 to 2. */
} pnn_softmax_curves;

void pnn_softmax_sample_curves(const pnn_node *node, pnn_softmax_curves *curves);

int32_t pnn_curve_at(const int16_t curve[PNN_CURVE_POINTS], int64_t position);

/* An output is its exponential times `factor`, shifted right with halves rounded upward. */
typedef struct pnn_softmax_scaling {
    int32_t factor;
    int shift;
} pnn_softmax_scaling;

pnn_softmax_scaling pnn_softmax_scaling_of(const pnn_softmax_curves *curves, uint64_t sum);

#endif
