/* The integer arithmetic of quantised operators. Q31 holds x as round(x * 2^31). */
#ifndef PNN_OPS_FIXED_POINT_H
#define PNN_OPS_FIXED_POINT_H

#include <math.h>

#include "base/sizes.h"

/* A positive factor, as mantissa * 2^(exponent - 31). */
typedef struct pnn_multiplier {
    int32_t mantissa;
    int32_t exponent; /* From -31 to 31. */
} pnn_multiplier;

static inline pnn_multiplier pnn_multiplier_of(double factor) {
    int exponent;
    int64_t mantissa = llround(frexp(fmin(factor, INT32_MAX), &exponent) * 0x1p31);
    if (mantissa > INT32_MAX) {
        mantissa /= 2;
        exponent++;
    }
    return exponent < -31 ? (pnn_multiplier){0, 0} : (pnn_multiplier){(int32_t)mantissa, exponent};
}

static inline int32_t pnn_saturate(int64_t value) {
    return (int32_t)pnn_clamp(value, INT32_MIN, INT32_MAX);
}

static inline int32_t pnn_saturating_shift_left(int32_t value, int bits) {
    return pnn_saturate(value * (INT64_C(1) << bits));
}

/* Halves round upward. */
static inline int32_t pnn_q31_multiply(int32_t a, int32_t b) {
    return pnn_saturate(((int64_t)a * b + (1 << 30)) >> 31);
}

/* Halves round away from zero. `bits` is below 63. */
static inline int32_t pnn_rounding_shift(int32_t value, int bits) {
    if (bits == 0) return value;
    return (int32_t)((value + (INT64_C(1) << (bits - 1)) - (value < 0)) >> bits);
}

/* value * multiplier, by PNN_ROUND_TWICE. */
static inline int32_t pnn_rescale(int32_t value, pnn_multiplier multiplier) {
    int exponent = multiplier.exponent;
    value = pnn_saturating_shift_left(value, exponent > 0 ? exponent : 0);
    return pnn_rounding_shift(pnn_q31_multiply(value, multiplier.mantissa),
                              exponent < 0 ? -exponent : 0);
}

/* value * multiplier, by PNN_ROUND_Q15. The value saturates at 48 bits. */
static inline int32_t pnn_rescale_q15(int64_t value, pnn_multiplier multiplier) {
    int64_t mantissa = pnn_clamp((multiplier.mantissa + INT64_C(0x8000)) >> 16, 0, INT16_MAX);
    int64_t product = pnn_clamp(value, -(INT64_C(1) << 47), INT64_C(1) << 47) * mantissa;
    int bits = 15 - multiplier.exponent;
    if (bits <= 0) return pnn_saturating_shift_left(pnn_saturate(product), -bits);
    return pnn_saturate((product + (INT64_C(1) << (bits - 1))) >> bits);
}

/* 1 / (2 * half) in Q31, for a Q31 half from 1/2 up to 1. */
int32_t pnn_reciprocal_of_twice(int32_t half);

/* 1 / sqrt(value), whose mantissa may be below 1/2. Values below 1 count as 1. */
pnn_multiplier pnn_reciprocal_root(int32_t value);

#endif
