#include "ops/recurrent/q15.h"

#include <stdlib.h>

#include "ops/recurrent/recurrent.h"

/* exp(-1/8 + x) for |x| <= 1/8, by five terms of the series. */
static int32_t exp_near_zero(int32_t x) {
    int32_t square = pnn_q15_multiply(x, x);
    int32_t higher =
        pnn_rounding_shift(pnn_q15_multiply(square, square), 2) + pnn_q15_multiply(square, x);
    int32_t series = x + pnn_rounding_shift(pnn_q15_multiply(higher, PNN_Q15_THIRD) + square, 1);
    return pnn_saturate_16(PNN_Q15_EXP_OF_MINUS_EIGHTH +
                           pnn_q15_multiply(PNN_Q15_EXP_OF_MINUS_EIGHTH, series));
}

/* A negative x is a rest from -1/4 up to 0, less some quarters. Each bit of those is a factor. */
static int32_t exp_of_negative(int32_t x, int integer_bits) {
    static const int32_t factors[] = PNN_Q15_EXPONENTIALS;
    int quarter_bits = 13 - integer_bits;
    int32_t quarters = ~x >> quarter_bits;
    if (quarters >> PNN_COUNT(factors)) return 0;
    int32_t rest = x + (quarters << quarter_bits);
    int32_t result = exp_near_zero(rest * (1 << integer_bits) + (1 << 12));
    for (size_t bit = 0; bit < PNN_COUNT(factors); bit++)
        if (quarters >> bit & 1) result = pnn_q15_multiply(result, factors[bit]);
    return result;
}

/* 2 / (1 + x) in 2^-13, for x from 0 to 1, by Newton's method. */
static int32_t two_over_one_plus(int32_t x) {
    int32_t half = (x >> 1) + (1 << 14);
    int32_t guess = PNN_RECIPROCAL_INTERCEPT + pnn_q15_multiply(half, PNN_RECIPROCAL_SLOPE);
    for (int pass = 0; pass < PNN_RECIPROCAL_PASSES; pass++)
        guess += 4 * pnn_q15_multiply(guess, PNN_RECIPROCAL_ONE - pnn_q15_multiply(half, guess));
    return guess;
}

int32_t pnn_q15_logistic(int32_t x) {
    if (x == 0) return 1 << 14;
    int64_t reciprocal = two_over_one_plus(exp_of_negative(-abs(x), PNN_GATE_INTEGER_BITS));
    int32_t above = pnn_saturate_16(2 * reciprocal);
    return x > 0 ? above : PNN_Q15_ONE - above;
}

/* tanh(x) = 2 / (1 + exp(-2x)) - 1. One more integer bit doubles the argument. */
int32_t pnn_q15_tanh(int32_t x, int integer_bits) {
    if (x == 0) return 0;
    int64_t reciprocal = two_over_one_plus(exp_of_negative(-abs(x), integer_bits + 1));
    int32_t above = pnn_saturate_16(4 * (reciprocal - PNN_RECIPROCAL_ONE));
    return x > 0 ? above : -above;
}
