#include "backends/cpu/kernels/exponential.h"

PNN_INLINE vint sign_bits(vfloat x) { return (vint)x & INT32_MIN; }
PNN_INLINE vfloat minus_magnitude(vfloat x) { return (vfloat)((vint)x | INT32_MIN); }

PNN_INLINE vfloat logistic(vfloat x) {
    vfloat small = exp_of_negative(minus_magnitude(x));
    return choose_floats(x < 0, small, splat_float(1)) / (1 + small);
}

/* Near zero, 1 - exp(-2x) loses its digits, and the series takes over. */
PNN_INLINE vfloat hyperbolic_tangent(vfloat x) {
    vfloat small = exp_of_negative(2 * minus_magnitude(x));
    vfloat far = (vfloat)((vint)((1 - small) / (1 + small)) | sign_bits(x));
    vfloat square = x * x;
    vfloat near = x + x * square * (-1.0F / 3 + square * (2.0F / 15 - square * (17.0F / 315)));
    return choose_floats(square < 0.03F, near, far);
}

PNN_INLINE vfloat map_floats(vfloat x, pnn_bounds bounds, const pnn_unary_kind kind) {
    switch (kind) {
    case PNN_LOGISTIC: return logistic(x);
    case PNN_TANH: return hyperbolic_tangent(x);
    case PNN_HARD_SWISH: return x * (bound_floats(x + 3, (pnn_bounds){0, 6}) * (1.0F / 6));
    default: return bound_floats(x, bounds);
    }
}

PNN_INLINE void floats(const pnn_unary *unary, const float *input, float *output, size_t count,
                       const pnn_unary_kind kind) {
    pnn_bounds bounds = unary->bounds;
    for (size_t i = 0; i < count; i += VECTOR)
        store_floats_up_to(output + i,
                           map_floats(load_floats_up_to(input + i, count - i), bounds, kind),
                           count - i);
}

/* The largest number below one half rounds every value as roundf() would. */
static void quantize(const pnn_unary unary, const float *input, uint8_t *output, size_t count) {
    for (size_t i = 0; i < count; i += VECTOR) {
        vfloat x = load_floats_up_to(input + i, count - i) / unary.scale;
        x = bound_floats(larger_floats(x, splat_float(INT16_MIN)),
                         (pnn_bounds){INT16_MIN, INT16_MAX});
        vint whole =
            truncate_floats(x + (vfloat)((vint)splat_float(0x1.fffffep-2F) | sign_bits(x)));
        store_centred(output + i, whole, whole, pnn_min(count - i, VECTOR), unary.byte_output);
    }
}

static void dequantize(const pnn_unary unary, const uint8_t *input, float *output, size_t count) {
    for (size_t i = 0; i < count; i += VECTOR)
        store_floats_up_to(output + i,
                           to_floats(load_centred(input + i, count - i, unary.byte_input)) *
                               unary.scale,
                           count - i);
}

static void map_bytes(const pnn_unary unary, const uint8_t *input, uint8_t *output, size_t count) {
    size_t i = 0;
    if (unary.kind == PNN_LOOK_UP) {
        for (; i + LOOK_UP_BYTES <= count; i += LOOK_UP_BYTES)
            look_up(unary.table, input + i, output + i);
    } else {
        uint8_t added = unary.table[0];
        for (vbytes x; i + sizeof x <= count; i += sizeof x) {
            memcpy(&x, input + i, sizeof x);
            x += added;
            memcpy(output + i, &x, sizeof x);
        }
    }
    for (; i < count; i++) output[i] = unary.table[input[i]];
}

void KERNEL(unary)(const pnn_unary *unary, const void *input, void *output, size_t count) {
    switch (unary->kind) {
    case PNN_CLAMP: floats(unary, input, output, count, PNN_CLAMP); break;
    case PNN_LOGISTIC: floats(unary, input, output, count, PNN_LOGISTIC); break;
    case PNN_TANH: floats(unary, input, output, count, PNN_TANH); break;
    case PNN_HARD_SWISH: floats(unary, input, output, count, PNN_HARD_SWISH); break;
    case PNN_QUANTIZE: quantize(*unary, input, output, count); break;
    case PNN_DEQUANTIZE: dequantize(*unary, input, output, count); break;
    case PNN_LOOK_UP:
    case PNN_ADD_BYTE: map_bytes(*unary, input, output, count); break;
    }
}
