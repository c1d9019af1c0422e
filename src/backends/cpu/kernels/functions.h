/* Real functions of a vector, within a few parts in 10^7. NaN gives NaN. */
#ifndef PNN_KERNELS_FUNCTIONS_H
#define PNN_KERNELS_FUNCTIONS_H

#include <float.h>

#include "backends/cpu/kernels/exponential.h"

PNN_INLINE vint sign_bits(vfloat x) { return (vint)x & INT32_MIN; }
PNN_INLINE vfloat minus_magnitude(vfloat x) { return (vfloat)((vint)x | INT32_MIN); }

/* From the highest power down. */
PNN_INLINE vfloat polynomial(vfloat x, const float *terms, size_t count) {
    vfloat sum = splat_float(terms[0]);
    UNROLL
    for (size_t i = 1; i < count; i++) sum = multiply_add(sum, x, splat_float(terms[i]));
    return sum;
}

/* 2^n is applied in halves, since it can lie outside the floats where the result does not. */
PNN_INLINE vfloat exponential(vfloat x) {
    exp_parts parts = split_exp(bound_floats(x, (pnn_bounds){-104, 89}));
    vuint both = parts.biased + 127, half = both >> 1;
    return multiply_add(parts.series, parts.r, splat_float(1)) * (vfloat)(half << 23) *
           (vfloat)((both - half) << 23);
}

/* With x = 2^n * m and m within a factor of sqrt 2 of 1, log m = 2 atanh((m - 1) / (m + 1)). */
PNN_INLINE vfloat logarithm(vfloat x) {
    static const float terms[] = {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2};
    vint is_tiny = x < FLT_MIN;
    vuint bits = (vuint)choose_floats(is_tiny, x * 0x1p24F, x);
    vint n = (vint)(bits - (vuint)splat_float((float)M_SQRT1_2)) >> 23;
    vfloat m = (vfloat)(bits - ((vuint)n << 23));
    vfloat s = (m - 1) / (m + 1);
    vfloat result = multiply_add(to_floats(n - (is_tiny & 24)), splat_float((float)M_LN2),
                                 s * polynomial(s * s, terms, PNN_COUNT(terms)));
    result = choose_floats(x < INFINITY, result, x);
    return choose_floats(x == 0, splat_float(-INFINITY), (vfloat)((vint)result | (x < 0)));
}

PNN_INLINE vfloat logistic(vfloat x) {
    vfloat small = exp_of_negative(minus_magnitude(x));
    return choose_floats(x < 0, small, splat_float(1)) / (1 + small);
}

/* exp(x) - 1 for x <= 0, which keeps its digits near zero. */
PNN_INLINE vfloat expm1_of_negative(vfloat x) {
    exp_parts parts = split_exp(larger_floats(splat_float(-20), x));
    vfloat power = (vfloat)(parts.biased << 23);
    return multiply_add(parts.series, parts.r * power, power - 1);
}

PNN_INLINE vfloat hyperbolic_tangent(vfloat x) {
    vfloat drop = expm1_of_negative(2 * minus_magnitude(x));
    return (vfloat)(((vint)(drop / (drop + 2)) & INT32_MAX) | sign_bits(x));
}

/* The normal distribution's tail is formula 7.1.26 of Abramowitz and Stegun, whose error is not
 * relative: it is below 1e-7 everywhere. */
PNN_INLINE vfloat gelu(vfloat x) {
    static const float terms[] = {1.061405429F / 2, -1.453152027F / 2, 1.421413741F / 2,
                                  -0.284496736F / 2, 0.254829592F / 2};
    vfloat t = 1 / multiply_add(minus_magnitude(x), splat_float(-0.3275911F * (float)M_SQRT1_2),
                                splat_float(1));
    vfloat tail = t * polynomial(t, terms, PNN_COUNT(terms)) * exp_of_negative(-0.5F * x * x);
    return x * choose_floats(x < 0, tail, 1 - tail);
}

/* (1 + tanh u) / 2 is logistic(2u). */
PNN_INLINE vfloat gelu_tanh(vfloat x) {
    const float slope = (float)(M_2_SQRTPI * M_SQRT2);
    return x *
           logistic(x * multiply_add(x * x, splat_float(slope * 0.044715F), splat_float(slope)));
}

#endif
