/* Elements of any type, as real numbers. */
#ifndef PNN_OPS_ELEMENTWISE_ELEMENTS_H
#define PNN_OPS_ELEMENTWISE_ELEMENTS_H

#include <string.h>

#include "ops/rules.h"

static inline bool pnn_is_real(pnn_type type) {
    return type == PNN_FLOAT32 || type == PNN_FLOAT16 || type == PNN_BFLOAT16 ||
           type == PNN_FLOAT64;
}

/* Whether the elements stand for other numbers. A scale on a wider integer is ignored. */
static inline bool pnn_is_scaled(const pnn_tensor_info *info) {
    return pnn_is_quantizable(info->type) && info->quantization.count;
}

/* Of two results of pnn_load_integer. */
static inline bool pnn_integer_is_less(int64_t a, int64_t b, pnn_type type) {
    return type == PNN_UINT64 ? (uint64_t)a < (uint64_t)b : a < b;
}

/* Float16 is a sign, five bits of exponent biased by 15, and ten of fraction. */
static inline float pnn_widen_float16(uint16_t half) {
    uint32_t exponent = half >> 10 & 31;
    uint32_t fraction = half & 1023;
    uint32_t bits = (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13;
    float magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    if (exponent == 0) magnitude = (float)fraction * 0x1p-24F;
    return copysignf(magnitude, (float)(int16_t)half);
}

/* Bfloat16 is the upper half of a float32. */
static inline float pnn_widen_bfloat16(uint16_t half) {
    uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The stored value, whatever its scale. Of a complex number, the real part. */
double pnn_load_real(pnn_type type, const void *data, size_t index);

/* Floats round to the nearest. Integers are truncated and saturate, and NaN gives them 0. */
void pnn_store_real(pnn_type type, void *data, size_t index, double value);

/* Clamps an element where it lies. NaN stays. */
void pnn_bound_element(pnn_type type, void *data, size_t index, pnn_bounds bounds);

/* NULL if the first `inputs` inputs and `last` have one type, and either one scale each or none.
 * Otherwise the reason. */
const char *pnn_check_alike(const pnn_node *node, size_t inputs, const pnn_tensor_info *last);

#endif
