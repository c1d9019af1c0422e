/* What the recurrent layers' kernels share. */
#ifndef PNN_KERNELS_RECURRENT_H
#define PNN_KERNELS_RECURRENT_H

#include "backends/cpu/kernels/kernel.h"

PNN_INLINE vint clamp_ints(vint x, int32_t lowest, int32_t highest) {
    return min_ints(max_ints(x, splat_int(lowest)), splat_int(highest));
}

/* The int16 `sums` plus pnn_rescale of x, saturated to int16. Any x but 0 saturates them once it
 * is shifted by 20 bits. */
PNN_INLINE vint add_rescaled(vint sums, vint x, vint mantissas, vint exponents) {
    vint left = clamp_ints(exponents, 0, 20);
    vint limit = INT32_MAX >> left;
    x = (vint)((vuint)min_ints(max_ints(x, ~limit), limit) << (vuint)left);
    x = rounding_shift(q31_multiply(x, mantissas), max_ints(-exponents, splat_int(0)));
    return sums + min_ints(max_ints(x, INT16_MIN - sums), INT16_MAX - sums);
}

PNN_INLINE float add_float_lanes(vfloat x) {
    UNROLL
    for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLL
        for (int lane = 0; lane < half; lane++) x[lane] += x[lane + half];
    }
    return x[0];
}

#endif
