#include "backends/cpu/kernels/reducing.h"
#include "ops/reduction/normalize.h"

/* Squares of centred bytes that a 32-bit sum can hold. */
enum { MOST_SQUARES = 1 << 15 };

void KERNEL(l2_normalize_floats)(const pnn_normalizing *row, const void *input, void *output) {
    const float *from = input;
    size_t length = row->length;
    vfloat squares = splat_float(0);
    for (size_t i = 0; i < length; i += VECTOR) {
        vfloat x = load_floats_up_to(from + i, length - i);
        squares = multiply_add(x, x, squares);
    }
    float norm = sqrtf(((vfloat)combine_lanes((vint)squares, FLOAT_SIZE, true))[0]);
    norm = pnn_bound(norm, (pnn_bounds){row->epsilon, INFINITY});
    for (size_t i = 0; i < length; i += VECTOR)
        store_floats_up_to((float *)output + i, load_floats_up_to(from + i, length - i) / norm,
                           length - i);
}

PNN_INLINE int32_t sum_squares(const uint8_t *input, size_t length, pnn_byte_input reading) {
    vint squares = splat_int(0);
    for (size_t i = 0; i < length; i += VECTOR) {
        vint x = load_centred(input + i, length - i, reading);
        squares += keep_lanes(x * x, length - i, splat_int(0));
    }
    return combine_lanes(squares, BYTE_SIZE, true)[0];
}

void KERNEL(l2_normalize_bytes)(const pnn_normalizing *row, const void *input, void *output) {
    const uint8_t *from = input;
    size_t length = row->length;
    pnn_byte_input reading = row->reading;
    pnn_byte_output writing = row->writing;
    uint64_t sum = 0;
    for (size_t i = 0; i < length; i += MOST_SQUARES)
        sum += (uint64_t)sum_squares(from + i, pnn_min(length - i, MOST_SQUARES), reading);
    pnn_l2_scaling scaling = pnn_l2_scaling_of(row->output_type, sum);
    for (size_t i = 0; i < length; i += VECTOR) {
        vint x =
            rescale(load_centred(from + i, length - i, reading) * scaling.factor,
                    splat_int(scaling.multiplier.mantissa), splat_int(scaling.multiplier.exponent));
        store_integers(output, i, x, length - i, writing, BYTE_SIZE);
    }
}
