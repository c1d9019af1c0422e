#include "backends/cpu/kernels/kernel.h"

PNN_INLINE vfloat combine_floats(vfloat a, vfloat b, const pnn_binary_kind kind) {
    switch (kind) {
    case PNN_ADD: return a + b;
    case PNN_SUBTRACT: return a - b;
    case PNN_MULTIPLY: return a * b;
    case PNN_DIVIDE: return a / b;
    case PNN_MAXIMUM: return larger_floats(a, b);
    case PNN_MINIMUM: return choose_floats(a < b, a, b);
    default: return prelu_floats(a, b);
    }
}

PNN_INLINE vfloat float_operand(const pnn_binary *binary, int side, size_t row, size_t i,
                                size_t count) {
    const float *input = (const float *)binary->inputs[side] + row * binary->row_strides[side];
    return binary->repeats[side] ? splat_float(*input) : load_floats_up_to(input + i, count);
}

PNN_INLINE void float_vector(const pnn_binary *binary, size_t row, size_t i, size_t count,
                             const pnn_binary_kind kind) {
    vfloat x = combine_floats(float_operand(binary, 0, row, i, count),
                              float_operand(binary, 1, row, i, count), kind);
    store_floats_up_to((float *)binary->output + row * binary->length + i,
                       bound_floats(x, binary->bounds), count);
}

PNN_INLINE void float_rows(const pnn_binary binary, const pnn_binary_kind kind) {
    for (size_t row = 0; row < binary.rows; row++) {
        size_t i = 0;
        for (; i + VECTOR <= binary.length; i += VECTOR)
            float_vector(&binary, row, i, VECTOR, kind);
        if (i < binary.length) float_vector(&binary, row, i, binary.length - i, kind);
    }
}

void KERNEL(binary_floats)(const pnn_binary *binary) {
    switch (binary->kind) {
    case PNN_ADD: float_rows(*binary, PNN_ADD); break;
    case PNN_MULTIPLY: float_rows(*binary, PNN_MULTIPLY); break;
    case PNN_PRELU: float_rows(*binary, PNN_PRELU); break;
    default: float_rows(*binary, binary->kind);
    }
}

PNN_INLINE vint byte_operand(const pnn_binary *binary, int side, size_t row, size_t i,
                             size_t count) {
    const uint8_t *input = (const uint8_t *)binary->inputs[side] + row * binary->row_strides[side];
    pnn_byte_input reading = binary->byte_inputs[side];
    return binary->repeats[side] ? splat_int((*input ^ reading.flip) - reading.offset)
                                 : load_centred(input + i, count, reading);
}

/* A term's multiplier is at most one half, so it only ever shifts right. */
PNN_INLINE vint term(vint x, pnn_multiplier multiplier) {
    return rounding_shift(q31_multiply(x * (1 << 20), splat_int(multiplier.mantissa)),
                          splat_int(-multiplier.exponent));
}

PNN_INLINE vint combine_bytes(vint a, vint b, const pnn_binary_scaling *multipliers,
                              const pnn_binary_kind kind) {
    if (kind == PNN_MAXIMUM) return max_ints(a, b);
    if (kind == PNN_MINIMUM) return min_ints(a, b);
    if (kind != PNN_MULTIPLY) {
        a = term(a, multipliers->inputs[0]);
        b = term(b, multipliers->inputs[1]);
    }
    vint x = kind == PNN_MULTIPLY ? a * b : kind == PNN_ADD ? a + b : a - b;
    return rescale(x, splat_int(multipliers->output.mantissa),
                   splat_int(multipliers->output.exponent));
}

PNN_INLINE void byte_rows(const pnn_binary binary, const pnn_binary_kind kind) {
    for (size_t row = 0; row < binary.rows; row++)
        for (size_t i = 0; i < binary.length; i += VECTOR) {
            size_t count = pnn_min(binary.length - i, VECTOR);
            vint x =
                combine_bytes(byte_operand(&binary, 0, row, i, count),
                              byte_operand(&binary, 1, row, i, count), &binary.multipliers, kind);
            store_centred((uint8_t *)binary.output + row * binary.length + i, x, x, count,
                          binary.byte_output);
        }
}

void KERNEL(binary_bytes)(const pnn_binary *binary) {
    switch (binary->kind) {
    case PNN_ADD: byte_rows(*binary, PNN_ADD); break;
    case PNN_MULTIPLY: byte_rows(*binary, PNN_MULTIPLY); break;
    default: byte_rows(*binary, binary->kind);
    }
}
