#include "ops/reduction/softmax.h"
#include "backends/cpu/kernels/exponential.h"

/* Lanes past `count` get `filler`. */
PNN_INLINE vfloat keep_lanes(vfloat x, size_t count, float filler) {
    for (size_t i = count; i < VECTOR; i++) x[i] = filler;
    return x;
}

void KERNEL(softmax_floats)(const pnn_softmax *softmax, const float *input, float *output) {
    size_t length = softmax->length;
    float sign = copysignf(1, softmax->beta);
    float beta = fabsf(softmax->beta);
    vfloat peaks = splat_float(-INFINITY);
    for (size_t i = 0; i < length; i += VECTOR)
        peaks = larger_floats(
            keep_lanes(load_floats_up_to(input + i, length - i) * sign, length - i, -INFINITY),
            peaks);
    float peak = peaks[0];
    for (int i = 1; i < LANES; i++) peak = peaks[i] > peak ? peaks[i] : peak;

    vfloat sums = splat_float(0);
    for (size_t i = 0; i < length; i += VECTOR) {
        vfloat x = exp_of_negative((load_floats_up_to(input + i, length - i) * sign - peak) * beta);
        store_floats_up_to(output + i, x, length - i);
        sums += keep_lanes(x, length - i, 0);
    }
    float sum = 0;
    for (int i = 0; i < LANES; i++) sum += sums[i];
    float reciprocal = 1 / sum;
    for (size_t i = 0; i < length; i += VECTOR)
        store_floats_up_to(output + i, load_floats_up_to(output + i, length - i) * reciprocal,
                           length - i);
}

void KERNEL(softmax_bytes)(const pnn_softmax *softmax, const uint8_t *input, uint8_t *output) {
    size_t length = softmax->length;
    int32_t flip = softmax->byte_input.flip;
    int32_t peak = 0;
    for (size_t i = 0; i < length; i++) peak = (input[i] ^ flip) > peak ? input[i] ^ flip : peak;
    const int32_t *exponentials = softmax->exponentials;
    uint64_t sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += (uint64_t)pnn_rounding_shift(exponentials[peak - (input[i] ^ flip)],
                                            PNN_SOFTMAX_SUM_BITS);

    /* A 31-bit product that is shifted any further rounds to zero. */
    pnn_multiplier reciprocal = pnn_softmax_reciprocal(sum);
    if (reciprocal.exponent < -31) reciprocal = (pnn_multiplier){0, 0};
    for (size_t i = 0; i < length; i += VECTOR) {
        size_t count = pnn_min(length - i, VECTOR);
        vint x = splat_int(0);
        UNROLL
        for (size_t j = 0; j < VECTOR; j++)
            x[j] = j < count ? exponentials[peak - (input[i + j] ^ flip)] : 0;
        x = rounding_shift(q31_multiply(x, splat_int(reciprocal.mantissa)),
                           splat_int(-reciprocal.exponent));
        store_centred(output + i, x, x, count, softmax->byte_output);
    }
}
