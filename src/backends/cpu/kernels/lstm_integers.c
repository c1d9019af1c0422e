/* The gates of the quantised LSTM. The functions on vwords are those of ops/recurrent/q15.c. */
#include "backends/cpu/kernels/recurrent.h"
#include "ops/recurrent/q15.h"

PNN_INLINE vwords splat_word(int x) { return (int16_t)x + (vwords){0}; }

PNN_INLINE vwords choose_words(vwords mask, vwords yes, vwords no) {
    return (mask & yes) | (~mask & no);
}

/* Compilers know this spelling as one instruction. */
PNN_INLINE vwords q15_multiply(vwords a, vwords b) {
    vwords product;
    for (int i = 0; i < 2 * LANES; i++) product[i] = (int16_t)(((a[i] * b[i] >> 14) + 1) >> 1);
    return product;
}

/* x is not far below zero. */
PNN_INLINE vwords saturating_shift_left(vwords x, const int bits) {
    return choose_words(x > splat_word(INT16_MAX >> bits), splat_word(INT16_MAX),
                        (vwords)((vuwords)x << bits));
}

/* Both shifts are of values that are never negative. */
PNN_INLINE vwords exp_near_zero(vwords x) {
    const vwords centre = splat_word(PNN_Q15_EXP_OF_MINUS_EIGHTH);
    vwords square = q15_multiply(x, x);
    vwords higher = ((q15_multiply(square, square) + 2) >> 2) + q15_multiply(square, x);
    vwords series = x + ((q15_multiply(higher, splat_word(PNN_Q15_THIRD)) + square + 1) >> 1);
    vwords change = q15_multiply(centre, series);
    return centre + choose_words(change > INT16_MAX - centre, INT16_MAX - centre, change);
}

/* 2 / (1 + exp(-|x|)) in 2^-13. It is junk where x is 0. */
PNN_INLINE vwords reciprocal_of_exp(vwords x, int integer_bits) {
    static const int16_t factors[] = PNN_Q15_EXPONENTIALS;
    int quarter_bits = 13 - integer_bits;
    vwords less_one = (x ^ (x >> 15)) + (x > 0);
    vwords quarters = less_one >> quarter_bits;
    vwords rest = (less_one & splat_word((1 << quarter_bits) - 1)) + 1;
    vwords power = exp_near_zero((1 << 12) - (rest << integer_bits));
    UNROLL
    for (int bit = 0; bit < (int)PNN_COUNT(factors); bit++)
        power = choose_words((quarters & splat_word(1 << bit)) == 0, power,
                             q15_multiply(power, splat_word(factors[bit])));
    power &= quarters >> (int)PNN_COUNT(factors) == 0;

    vwords half = (power >> 1) + (1 << 14);
    vwords guess =
        splat_word(PNN_RECIPROCAL_INTERCEPT) + q15_multiply(half, splat_word(PNN_RECIPROCAL_SLOPE));
    UNROLL
    for (int pass = 0; pass < PNN_RECIPROCAL_PASSES; pass++)
        guess +=
            4 * q15_multiply(guess, splat_word(PNN_RECIPROCAL_ONE) - q15_multiply(half, guess));
    return guess;
}

PNN_INLINE vwords logistic(vwords x) {
    vwords above = saturating_shift_left(reciprocal_of_exp(x, PNN_GATE_INTEGER_BITS), 1);
    return choose_words(x == 0, splat_word(1 << 14), above ^ ((x < 0) & INT16_MAX));
}

PNN_INLINE vwords hyperbolic_tangent(vwords x, int integer_bits) {
    vwords above = saturating_shift_left(
        reciprocal_of_exp(x, integer_bits + 1) - splat_word(PNN_RECIPROCAL_ONE), 2);
    return (above & (x > 0)) - (above & (x < 0));
}

/* Two vectors of values share one of words, lane by lane. An odd one pairs with itself. */
PNN_INLINE void map_words(const int32_t *input, int32_t *output, size_t count, int integer_bits,
                          const bool is_tanh) {
    for (size_t low = 0; low < count; low += 2 * VECTOR) {
        size_t high = pnn_min(low + VECTOR, count - VECTOR);
        vwords x = (vwords)(((vuint)load_ints(input + low) & UINT16_MAX) |
                            (vuint)load_ints(input + high) << 16);
        vuint y = (vuint)(is_tanh ? hyperbolic_tangent(x, integer_bits) : logistic(x));
        store_ints(output + low, (vint)(y << 16) >> 16);
        store_ints(output + high, (vint)y >> 16);
    }
}

static void map_logistic(int32_t *values, size_t count) {
    map_words(values, values, count, PNN_GATE_INTEGER_BITS, false);
}

static void map_tanh(const int32_t *input, int32_t *output, size_t count, int integer_bits) {
    map_words(input, output, count, integer_bits, true);
}

PNN_INLINE vint add_scaled(vint sums, vint x, pnn_multiplier by) {
    return add_rescaled(sums, x, splat_int(by.mantissa), splat_int(by.exponent));
}

static void complete_sums(const pnn_lstm_gates *gates, size_t gate, const int32_t *cell,
                          int32_t *sums) {
    size_t at = (gate - gates->form.first_gate) * gates->stride;
    sums += at;
    if (gates->peepholes) {
        const int32_t *peepholes = (const int32_t *)gates->peepholes + at;
        for (size_t i = 0; i < gates->stride; i += VECTOR)
            store_ints(sums + i, add_scaled(load_ints(sums + i),
                                            load_ints(peepholes + i) * load_ints(cell + i),
                                            gates->scaling.peepholes[gate]));
    }
    if (!gates->gains) return;
    pnn_lstm_moments moments = pnn_lstm_moments_of(&gates->scaling, gate, sums, gates->form.cells);
    const int32_t *gains = (const int32_t *)gates->gains + at;
    const int32_t *biases = (const int32_t *)gates->biases + at;
    for (size_t i = 0; i < gates->form.cells; i++)
        sums[i] = pnn_lstm_normalize(moments, sums[i], gains[i], biases[i]);
}

void KERNEL(lstm_integers)(const pnn_lstm_gates *gates, int32_t *sums, int32_t *cell,
                           int8_t *hidden) {
    const pnn_lstm_scaling *scaling = &gates->scaling;
    size_t stride = gates->stride;
    size_t forget = (PNN_FORGET_GATE - gates->form.first_gate) * stride;
    size_t candidate = forget + stride;
    size_t output = candidate + stride;
    for (size_t gate = gates->form.first_gate; gate < PNN_OUTPUT_GATE; gate++)
        complete_sums(gates, gate, cell, sums);
    map_logistic(sums, candidate);
    map_tanh(sums + candidate, sums + candidate, stride, PNN_GATE_INTEGER_BITS);
    for (size_t i = 0; i < stride; i += VECTOR) {
        vint kept = load_ints(sums + forget + i);
        vint added =
            (forget ? load_ints(sums + i) : INT16_MAX - kept) * load_ints(sums + candidate + i);
        vint x = rounding_shift(kept * load_ints(cell + i), splat_int(15)) +
                 rounding_shift(added, splat_int(15 + scaling->cell_bits));
        store_ints(cell + i,
                   clamp_ints(x, scaling->cell_range.lowest, scaling->cell_range.highest));
    }
    complete_sums(gates, PNN_OUTPUT_GATE, cell, sums);
    map_logistic(sums + output, stride);
    map_tanh(cell, sums, stride, scaling->cell_bits);
    pnn_byte_output writing = {scaling->hidden_zero_point, {INT8_MIN, INT8_MAX}};
    for (size_t i = 0; i < stride; i += VECTOR) {
        vint x = add_scaled(splat_int(0), load_ints(sums + output + i) * load_ints(sums + i),
                            scaling->hidden);
        store_centred((uint8_t *)hidden + i, x, x, pnn_min(gates->form.cells - i, VECTOR), writing);
    }
}
